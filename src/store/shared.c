#include "store/shared.h"

#include "base/fnv.h"
#include "store/replica.h"
#include "store/skew.h"

#define FIRST_SWEEP 4096

/* What is left of a recess must last until the next commit, which is over two round trips away. */
#define RECESS_LOW (BACKEND_RECESS * 2 / 3)

/* After this many conflicts a step asks the others to go at its pace. */
#define RACES_TO_ASK_FOR_ROOM 2

/* A step that only joins a queue gives way after this many conflicts, for a few round trips. */
#define RACES_WORTH_RUNNING 3
#define FIRST_RETREAT 4
#define RETREAT_DOUBLINGS 3

struct shared_store {
    struct store store;
    struct backend *backend;
    usec_clock *clock;
    struct skew skew;
    bool listening;
    usec failed_at; /* When a swap last failed, or 0. */

    struct replica *total;
    GHashTable *replicas; /* By key. */
    guint sweep_at;       /* The size at which idle replicas are next dropped. */

    /* The step under way. */
    const struct batch *batch;
    GPtrArray *cells; /* Of its reports, in order. A cell is the first member of its replica. */
    GArray *rings;
    struct swap swap;
    bool computed; /* Otherwise the swap only reads. */
    usec sent_at;
    int races_lost;
    int retreats; /* Steps in a row that were given up. */
};

static void on_swapped(const GError *error, void *data);

static struct replica *replica_for(struct shared_store *shared, const char *key) {
    if (!key) {
        return shared->total;
    }
    struct replica *replica = g_hash_table_lookup(shared->replicas, key);
    if (!replica) {
        replica = replica_new(key);
        g_hash_table_insert(shared->replicas, g_strdup(key), replica);
    }
    return replica;
}

/* Many keys take longer than a recess to put back, so it is kept going for as long as they do. */
static usec recess_needed(const struct shared_store *shared, usec now) {
    const usec left = shared->store.closed_until - now;
    for (guint i = 0; left > 0 && left < RECESS_LOW && i < shared->cells->len; i++) {
        if (((const struct replica *)shared->cells->pdata[i])->doubtful) {
            return skew_clock(&shared->skew, now).timing.now + BACKEND_RECESS;
        }
    }
    return 0;
}

static void send_swap(struct shared_store *shared) {
    shared->sent_at = shared->clock();
    shared->swap = (struct swap){
        .cells = (struct cell **)shared->cells->pdata,
        .cell_count = shared->cells->len,
        .rings = (const uint64_t *)shared->rings->data,
        .ring_count = shared->rings->len,
        .guarded = true,
        .round_trip =
            shared->races_lost >= RACES_TO_ASK_FOR_ROOM ? skew_distance(&shared->skew) : 0,
        .prolongs_to = recess_needed(shared, shared->sent_at),
    };
    shared->backend->ops->swap(shared->backend, &shared->swap, on_swapped, shared);
}

static void on_bell(void *data) {
    const struct store *store = data;
    store->bell(store->data);
}

static bool compute(struct shared_store *shared, GError **error) {
    const struct batch *batch = shared->batch;
    const usec now = shared->clock();
    struct step_clock clock = skew_clock(&shared->skew, now);
    /* Those who do not queue want their answer at once, and not a start that is far ahead. */
    if (batch->asks->len == 0 || ((const struct ask *)batch->asks->pdata[0])->queues) {
        skew_keep_pace(&shared->skew, &clock.timing);
    }
    clock.after_outage = shared->failed_at > 0 && now < shared->failed_at + 2 * LEDGER_REUNION;
    for (guint i = 0; i < batch->reports->len; i++) {
        struct replica *replica = shared->cells->pdata[i];
        if (!replica_open(replica, &clock, batch->client, error)) {
            return false;
        }
        ((struct report *)batch->reports->pdata[i])->ledger = &replica->ledger;
    }
    g_array_set_size(shared->rings, 0);
    step_run(batch, &clock, shared->rings);
    for (guint i = 0; i < batch->reports->len; i++) {
        const struct report *report = batch->reports->pdata[i];
        replica_close(shared->cells->pdata[i], &clock, report->changed);
        if ((report->present_until > 0 || shared->store.vigilant) && !shared->listening) {
            shared->listening = true;
            shared->backend->ops->listen(shared->backend, batch->client, on_bell, shared);
        }
    }
    shared->computed = true;
    return true;
}

static void doubt_replica(void *key G_GNUC_UNUSED, void *replica, void *data G_GNUC_UNUSED) {
    ((struct replica *)replica)->doubtful = true;
}

/*
 * One swap commits per round trip, so a crowd that is joining the queue would keep grants from
 * getting through. A denial is safe without a commit: it asks again after a random while.
 */
static bool retreat(struct shared_store *shared, usec now) {
    const struct batch *batch = shared->batch;
    if (++shared->races_lost < RACES_WORTH_RUNNING || !batch_only_queues(batch)) {
        return false;
    }
    const usec longest = (FIRST_RETREAT * shared->skew.round_trip + 1)
                         << MIN(shared->retreats, RETREAT_DOUBLINGS);
    const uint64_t seed[] = {batch->client, (uint64_t)now};
    const usec back_at = now + 1 + (usec)(fnv_hash(seed, sizeof seed) % (uint64_t)longest);
    for (guint i = 0; i < batch->asks->len; i++) {
        struct ask *ask = batch->asks->pdata[i];
        ask->wake_at = MIN(ask->wake_at, back_at);
    }
    shared->retreats++;
    return true;
}

static void on_swapped(const GError *error, void *data) {
    struct shared_store *shared = data;
    const struct swap *swap = &shared->swap;
    if (error) {
        shared->failed_at = shared->clock();
        shared->store.done(error, shared->store.data);
        return;
    }
    const usec now = shared->clock();
    const struct step_clock assumed = skew_clock(&shared->skew, now);
    const bool committed = swap->committed && shared->computed;
    for (guint i = 0; committed && i < shared->cells->len; i++) {
        replica_commit(shared->cells->pdata[i], &assumed);
    }

    const bool clock_holds = skew_observe(&shared->skew, swap->time, shared->sent_at, now);
    shared->skew.slowest = swap->slowest;
    shared->store.yields_until =
        now + skew_time_to_yield(&shared->skew, swap->time - swap->slowest_at);

    /* Grants from another server, or by a wrong clock, cannot be trusted. */
    if (!clock_holds || swap->restarted) {
        shared->store.lost_writes = shared->total->doubtful = true;
        g_hash_table_foreach(shared->replicas, doubt_replica, NULL);
        batch_drop_refunds(shared->batch);
    } else if (committed) {
        shared->retreats = 0;
        shared->store.done(NULL, shared->store.data);
        return;
    }
    if (swap->closed_for > 0) {
        shared->store.closed_until = now + swap->closed_for;
    }
    shared->store.put_off = now < shared->store.closed_until && shared->batch->asks->len > 0;
    g_autoptr(GError) damage = NULL;
    if (!shared->store.put_off && compute(shared, &damage) && swap_stores(swap) &&
        !retreat(shared, now)) {
        send_swap(shared);
    } else {
        shared->store.done(damage, shared->store.data);
    }
}

static gboolean is_idle(void *key G_GNUC_UNUSED, void *replica, void *now) {
    return ((const struct replica *)replica)->idle_at <= *(const usec *)now;
}

static bool run(struct store *store, const struct batch *batch) {
    struct shared_store *shared = (struct shared_store *)store;
    if (g_hash_table_size(shared->replicas) >= shared->sweep_at) {
        usec now = shared->clock();
        g_hash_table_foreach_remove(shared->replicas, is_idle, &now);
        shared->sweep_at = FIRST_SWEEP + 2 * g_hash_table_size(shared->replicas);
    }
    shared->batch = batch;
    shared->computed = store->put_off = false;
    shared->races_lost = 0;
    g_array_set_size(shared->rings, 0);
    g_ptr_array_set_size(shared->cells, 0);
    for (guint i = 0; i < batch->reports->len; i++) {
        const struct report *report = batch->reports->pdata[i];
        struct replica *replica = replica_for(shared, report->key);
        replica->linger = report->terms->linger;
        g_clear_pointer(&replica->cell.next, g_bytes_unref);
        g_ptr_array_add(shared->cells, &replica->cell);
    }
    /* Without the time, or with bytes that make no sense, read first. */
    if (shared->skew.samples > 0) {
        compute(shared, NULL);
    }
    send_swap(shared);
    return false;
}

static void run_alone(struct store *store, const struct batch *batch) {
    struct shared_store *shared = (struct shared_store *)store;
    struct step_clock clock = skew_clock(&shared->skew, shared->clock());
    for (guint i = 0; i < batch->reports->len; i++) {
        struct report *report = batch->reports->pdata[i];
        struct replica *replica = replica_for(shared, report->key);
        replica_open_alone(replica, &clock);
        report->ledger = &replica->ledger;
    }
    g_autoptr(GArray) unheard_rings = g_array_new(false, false, sizeof(uint64_t));
    step_run(batch, &clock, unheard_rings);
    for (guint i = 0; i < batch->reports->len; i++) {
        const struct report *report = batch->reports->pdata[i];
        replica_close_alone(replica_for(shared, report->key), &clock);
    }
}

static GPtrArray *doubtful_keys(struct store *store) {
    const struct shared_store *shared = (struct shared_store *)store;
    const struct step_clock clock = skew_clock(&shared->skew, shared->clock());
    GPtrArray *keys = g_ptr_array_new();
    GHashTableIter iter;
    void *key = NULL;
    void *replica = NULL;
    g_hash_table_iter_init(&iter, shared->replicas);
    while (g_hash_table_iter_next(&iter, &key, &replica)) {
        if (replica_needs_check(replica, &clock)) {
            g_ptr_array_add(keys, key);
        }
    }
    if (replica_needs_check(shared->total, &clock)) {
        g_ptr_array_add(keys, NULL);
    }
    store->lost_writes = false;
    return keys;
}

static void free_replica(void *replica) {
    replica_free(replica);
}

static void free_store(struct store *store) {
    struct shared_store *shared = (struct shared_store *)store;
    shared->backend->ops->free(shared->backend);
    replica_free(shared->total);
    g_hash_table_unref(shared->replicas);
    g_ptr_array_unref(shared->cells);
    g_array_unref(shared->rings);
    g_free(shared);
}

struct store *shared_store_new(struct backend *backend, usec_clock *clock, usec unix_offset) {
    static const struct store_ops ops = {
        .run = run, .run_alone = run_alone, .doubtful_keys = doubtful_keys, .free = free_store};
    struct shared_store *shared = g_new(struct shared_store, 1);
    *shared = (struct shared_store){
        .store = {.ops = &ops, .shared = true},
        .backend = backend,
        .clock = clock,
        .skew = {.early = unix_offset, .late = unix_offset},
        .total = replica_new(NULL),
        .replicas = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_replica),
        .sweep_at = FIRST_SWEEP,
        .cells = g_ptr_array_new(),
        .rings = g_array_new(false, false, sizeof(uint64_t)),
    };
    return &shared->store;
}
