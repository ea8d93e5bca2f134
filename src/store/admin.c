#include "store/admin.h"

#include "store/replica.h"

/* A reset outruns any revision that a live process has seen of a damaged ledger. */
#define UNKNOWN_REVISION (INT64_C(1) << 48)

#define CELLS_PER_SWAP 256

struct call {
    bool done;
    GError *error;
};

static void on_done(const GError *error, void *data) {
    struct call *call = data;
    call->done = true;
    call->error = error ? g_error_copy(error) : NULL;
}

static bool await(struct event_base *base, struct call *call, GError **error) {
    while (!call->done) {
        event_base_loop(base, EVLOOP_ONCE);
    }
    if (call->error) {
        g_propagate_error(error, call->error);
    }
    return !call->error;
}

static bool swap_now(struct event_base *base, struct backend *backend, struct swap *swap,
                     GError **error) {
    struct call call = {0};
    backend->ops->swap(backend, swap, on_done, &call);
    return await(base, &call, error);
}

static bool decode(struct ledger *ledger, GBytes *bytes, usec now, GError **error) {
    struct edition edition;
    if (bytes && (!codec_peek(&edition, bytes, error) ||
                  !codec_decode(ledger, bytes, MIN(edition.time, now), error))) {
        return false;
    }
    ledger_advance(ledger, now);
    return true;
}

bool admin_inspect(struct admin_view *view, struct event_base *base, struct backend *backend,
                   const char *key, GError **error) {
    struct cell own = {0};
    struct cell total = {0};
    replica_name_cell(&own, key);
    replica_name_cell(&total, NULL);
    struct cell *cells[] = {&own, &total};
    struct swap swap = {.cells = cells, .cell_count = G_N_ELEMENTS(cells)};
    *view = (struct admin_view){0};
    const bool read = swap_now(base, backend, &swap, error) &&
                      decode(&view->key, own.seen, swap.time, error) &&
                      decode(&view->total, total.seen, swap.time, error);
    view->time = swap.time;
    g_bytes_unref(own.seen);
    g_bytes_unref(total.seen);
    return read;
}

/* An empty next version, not a deletion: that would look to live processes like a loss to mend. */
static void prepare_blank(struct cell *cell, usec now, GArray *rings) {
    g_clear_pointer(&cell->next, g_bytes_unref);
    if (!cell->seen) {
        return;
    }
    struct edition edition;
    struct ledger old = {0};
    if (!codec_peek(&edition, cell->seen, NULL) || !decode(&old, cell->seen, now, NULL)) {
        edition = (struct edition){.born_at = 1, .revision = UNKNOWN_REVISION};
    }
    LIST_EACH (waiter, old.waiters) {
        g_array_append_val(rings, waiter->client);
    }
    ledger_clear(&old);
    edition.time = now;
    edition.revision++;
    edition.expires_at = MAX(edition.expires_at, now + USEC_DAY);
    cell->next = codec_encode(&old, &edition);
    cell->keep_for = edition.expires_at - now;
}

static bool blank_cells(struct event_base *base, struct backend *backend, char *const *names,
                        size_t count, GError **error) {
    g_autofree struct cell *cells = g_new0(struct cell, count);
    g_autofree struct cell **pointers = g_new(struct cell *, count);
    g_autoptr(GArray) rings = g_array_new(false, false, sizeof(uint64_t));
    for (size_t i = 0; i < count; i++) {
        g_strlcpy(cells[i].name, names[i], sizeof cells[i].name);
        pointers[i] = &cells[i];
    }
    struct swap swap = {.cells = pointers, .cell_count = count};
    bool answered = false;
    while ((answered = swap_now(base, backend, &swap, error)) && !swap.committed) {
        g_array_set_size(rings, 0);
        for (size_t i = 0; i < count; i++) {
            prepare_blank(&cells[i], swap.time, rings);
        }
        swap.rings = (const uint64_t *)rings->data;
        swap.ring_count = rings->len;
    }
    for (size_t i = 0; i < count; i++) {
        g_bytes_unref(cells[i].seen);
        g_bytes_unref(cells[i].next);
    }
    return answered;
}

/* What has been lost cannot be blanked, and would be put back after the reset. */
static bool await_lost_state(struct event_base *base, struct backend *backend, GError **error) {
    struct swap look = {.guarded = true};
    do {
        if (!swap_now(base, backend, &look, error)) {
            return false;
        }
        g_usleep((gulong)look.closed_for);
    } while (look.closed_for > 0);
    return true;
}

bool admin_reset(struct event_base *base, struct backend *backend, const char *key,
                 GError **error) {
    if (!await_lost_state(base, backend, error)) {
        return false;
    }
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    if (key) {
        struct cell cell;
        replica_name_cell(&cell, key);
        g_ptr_array_add(names, g_strdup(cell.name));
    } else {
        struct call call = {0};
        backend->ops->list(backend, names, on_done, &call);
        if (!await(base, &call, error)) {
            return false;
        }
    }
    for (size_t done = 0; done < names->len; done += CELLS_PER_SWAP) {
        if (!blank_cells(base, backend, (char *const *)names->pdata + done,
                         MIN(names->len - done, CELLS_PER_SWAP), error)) {
            return false;
        }
    }
    return true;
}
