#include "sched/queue.h"

#include <string.h>

#define FIRST_SWEEP 1024

struct deferral {
    usec until;
    struct lane *lane;
    double priority;
    int64_t seq;
};

struct queue {
    GHashTable *keys;  /* By name. */
    GHashTable *lanes; /* A set. */
    struct lane *latest;
    guint sweep_at; /* The number of lanes at which idle ones are next dropped. */

    struct heap ready;  /* Keys with a ready lane and no block of their own, best first. */
    struct heap timers; /* Keys with any block, soonest first. */
    struct heap deferred;
    struct block block;
    uint64_t turns;
    int64_t last_seq;
};

static bool lane_goes_before(const void *a, const void *b) {
    return entry_before(entries_first(&((const struct lane *)a)->entries),
                        entries_first(&((const struct lane *)b)->entries));
}

static bool lane_wakes_before(const void *a, const void *b) {
    return ((const struct lane *)a)->block.until < ((const struct lane *)b)->block.until;
}

static const struct heap_order ready_lanes = {lane_goes_before, 0,
                                              offsetof(struct lane, ready_place)};
static const struct heap_order blocked_lanes = {lane_wakes_before, 0,
                                                offsetof(struct lane, blocked_place)};

static bool key_goes_before(const void *left, const void *right) {
    const struct key_queue *a = left;
    const struct key_queue *b = right;
    if (a->first.priority == b->first.priority && a->turn != b->turn) {
        return a->turn < b->turn;
    }
    return entry_before(&a->first, &b->first);
}

static usec key_wakes_at(const struct key_queue *key) {
    const struct lane *lane = heap_at(&key->blocked, &blocked_lanes, 0);
    return MIN(key->block.until > 0 ? key->block.until : USEC_NEVER,
               lane ? lane->block.until : USEC_NEVER);
}

static bool key_wakes_before(const void *a, const void *b) {
    return key_wakes_at(a) < key_wakes_at(b);
}

static bool is_due_before(const void *a, const void *b) {
    return ((const struct deferral *)a)->until < ((const struct deferral *)b)->until;
}

static const struct heap_order ready_keys = {key_goes_before, 0,
                                             offsetof(struct key_queue, ready_place)};
static const struct heap_order timed_keys = {key_wakes_before, 0,
                                             offsetof(struct key_queue, timer_place)};
static const struct heap_order deferrals = {is_due_before, sizeof(struct deferral), 0};

static void place_key(struct queue *queue, struct key_queue *key) {
    const struct lane *best = heap_at(&key->ready, &ready_lanes, 0);
    if (best) {
        key->first = *entries_first(&best->entries);
    }
    heap_place(&queue->ready, &ready_keys, key, best && key->block.until == 0);
    heap_place(&queue->timers, &timed_keys, key, key->blocked.count > 0 || key->block.until > 0);
}

static void place_lane(struct queue *queue, struct lane *lane) {
    struct key_queue *key = lane->key;
    const bool blocked = lane->block.until > 0;
    heap_place(&key->ready, &ready_lanes, lane, lane->entries.count > 0 && !blocked);
    heap_place(&key->blocked, &blocked_lanes, lane, blocked);
    place_key(queue, key);
}

static guint hash_lane(const void *data) {
    const struct lane *lane = data;
    return g_direct_hash(lane->key) * 31 + g_str_hash(lane->origin) + g_str_hash(lane->resource);
}

static gboolean is_same_lane(const void *left, const void *right) {
    const struct lane *a = left;
    const struct lane *b = right;
    return a->key == b->key && strcmp(a->origin, b->origin) == 0 &&
           strcmp(a->resource, b->resource) == 0;
}

static void free_lane(void *data) {
    struct lane *lane = data;
    lane->key->lanes--;
    heap_clear(&lane->entries);
    g_free(lane);
}

static void free_key(void *data) {
    struct key_queue *key = data;
    heap_clear(&key->ready);
    heap_clear(&key->blocked);

    g_free(key);
}

struct queue *queue_new(void) {
    struct queue *queue = g_new0(struct queue, 1);
    queue->keys = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_key);
    queue->lanes = g_hash_table_new_full(hash_lane, is_same_lane, free_lane, NULL);
    queue->sweep_at = FIRST_SWEEP;
    return queue;
}

void queue_free(struct queue *queue) {
    g_hash_table_unref(queue->lanes);
    g_hash_table_unref(queue->keys);
    heap_clear(&queue->ready);
    heap_clear(&queue->timers);
    heap_clear(&queue->deferred);
    g_free(queue);
}

static gboolean is_idle_lane(void *data, void *same G_GNUC_UNUSED, void *unused G_GNUC_UNUSED) {
    const struct lane *lane = data;
    return lane->entries.count == 0 && lane->out == 0 && lane->block.until == 0 &&
           lane->pauses == 0 && !lane->abandoned;
}

static gboolean is_idle_key(void *name G_GNUC_UNUSED, void *data, void *unused G_GNUC_UNUSED) {
    const struct key_queue *key = data;
    return key->lanes == 0 && key->block.until == 0 && key->breaker.state == BREAKER_CLOSED;
}

static void sweep(struct queue *queue) {
    queue->latest = NULL;
    g_hash_table_foreach_remove(queue->lanes, is_idle_lane, NULL);
    g_hash_table_foreach_remove(queue->keys, is_idle_key, NULL);
    queue->sweep_at = FIRST_SWEEP + 2 * g_hash_table_size(queue->lanes);
}

static struct lane *add_lane(struct queue *queue, const struct lane *model) {
    const size_t origin_size = strlen(model->origin) + 1;
    const size_t resource_size = strlen(model->resource) + 1;
    struct lane *lane = g_malloc(sizeof *lane + origin_size + resource_size);
    char *names = (char *)(lane + 1);
    *lane = *model;
    lane->origin = memcpy(names, model->origin, origin_size);
    lane->resource = memcpy(names + origin_size, model->resource, resource_size);
    lane->key->lanes++;
    g_hash_table_add(queue->lanes, lane);
    return lane;
}

struct lane *queue_lane(struct queue *queue, const char *key, const char *origin,
                        const char *resource, uint32_t width) {
    if (g_hash_table_size(queue->lanes) >= queue->sweep_at) {
        sweep(queue);
    }
    struct lane model = {.origin = origin, .resource = resource, .width = width};
    struct lane *lane = queue->latest;
    model.key = lane && strcmp(lane->key->name, key) == 0 ? lane->key
                                                          : g_hash_table_lookup(queue->keys, key);
    if (!model.key) {
        const size_t size = strlen(key) + 1;
        model.key = g_malloc0(sizeof *model.key + size);
        model.key->name = memcpy(model.key + 1, key, size);
        g_hash_table_insert(queue->keys, model.key->name, model.key);
    }
    if (!lane || !is_same_lane(lane, &model)) {
        lane = g_hash_table_lookup(queue->lanes, &model);
    }
    queue->latest = lane ? lane : add_lane(queue, &model);
    return queue->latest;
}

static void add_entry(struct queue *queue, struct lane *lane, const struct entry *entry) {
    entries_add(&lane->entries, entry);
    place_lane(queue, lane);
}

void queue_add(struct queue *queue, struct lane *lane, double priority, int64_t seq) {
    queue->last_seq = MAX(queue->last_seq, seq);
    add_entry(queue, lane, &(struct entry){.priority = priority, .seq = seq, .count = 1});
}

static void lift_blocks(struct queue *queue, struct key_queue *key, usec now) {
    if (key->block.until <= now) {
        key->block = (struct block){0};
    }
    struct lane *lane = NULL;
    while ((lane = heap_at(&key->blocked, &blocked_lanes, 0)) && lane->block.until <= now) {
        lane->block = (struct block){0};
        place_lane(queue, lane);
    }
    place_key(queue, key);
}

static void lift_all_blocks(struct queue *queue, usec now) {
    if (queue->block.until <= now) {
        queue_wake_total(queue);
    }
    struct key_queue *key = NULL;
    while ((key = heap_at(&queue->timers, &timed_keys, 0)) && key_wakes_at(key) <= now) {
        lift_blocks(queue, key, now);
    }
}

void queue_advance(struct queue *queue, usec now) {
    lift_all_blocks(queue, now);
    const struct deferral *due = NULL;
    while ((due = heap_at(&queue->deferred, &deferrals, 0)) && due->until <= now) {
        due->lane->out--;
        queue_add(queue, due->lane, due->priority, due->seq);
        heap_remove(&queue->deferred, &deferrals, 0);
    }
}

usec queue_next_change(const struct queue *queue) {
    if (queue->block.until > 0) {
        return queue->block.until;
    }
    const struct key_queue *key = heap_at(&queue->timers, &timed_keys, 0);
    const struct deferral *due = heap_at(&queue->deferred, &deferrals, 0);
    return MIN(key ? key_wakes_at(key) : USEC_NEVER, due ? due->until : USEC_NEVER);
}

size_t queue_deferred(const struct queue *queue) {
    return queue->deferred.count;
}

bool queue_has_ready(const struct queue *queue) {
    return queue->ready.count > 0 && queue->block.until == 0;
}

bool queue_take(struct queue *queue, struct pick *pick) {
    if (!queue_has_ready(queue)) {
        return false;
    }
    struct key_queue *key = heap_at(&queue->ready, &ready_keys, 0);
    struct lane *lane = heap_at(&key->ready, &ready_lanes, 0);
    *pick = (struct pick){lane, entries_take(&lane->entries), key->turn};
    lane->out++;
    key->turn = ++queue->turns;
    place_lane(queue, lane);
    return true;
}

void queue_give_back(struct queue *queue, const struct pick *pick) {
    pick->lane->key->turn = pick->turn;
    queue_again(queue, pick, pick->lane, false);
}

void queue_again(struct queue *queue, const struct pick *pick, struct lane *lane, bool last) {
    struct entry entry = pick->entry;
    if (last) {
        queue->last_seq++;
        entry.behind = (uint32_t)MIN(queue->last_seq - entry.seq, UINT32_MAX);
    }
    pick->lane->out--;
    add_entry(queue, lane, &entry);
}

void queue_defer(struct queue *queue, const struct pick *pick, usec until) {
    heap_push(&queue->deferred, &deferrals,
              &(struct deferral){until, pick->lane, pick->entry.priority, pick->entry.seq});
}

void queue_release(const struct pick *pick) {
    pick->lane->out--;
}

void queue_block(struct queue *queue, struct lane *lane, enum reach reach, struct block block) {
    block.until = CLAMP(block.until, 1, USEC_NEVER);
    if (reach == REACH_TOTAL) {
        queue->block = block;
    } else {
        *(reach == REACH_KEY ? &lane->key->block : &lane->block) = block;
        place_lane(queue, lane);
    }
}

void queue_wake(struct queue *queue, const char *key) {
    struct key_queue *found = key ? g_hash_table_lookup(queue->keys, key) : NULL;
    if (found) {
        lift_blocks(queue, found, USEC_NEVER);
    } else if (!key) {
        lift_all_blocks(queue, USEC_NEVER);
    }
}

void queue_wake_total(struct queue *queue) {
    queue->block = (struct block){0};
}

bool queue_blocks_newcomers(const struct queue *queue, bool keyed) {
    const struct key_queue *only = keyed ? NULL : heap_at(&queue->timers, &timed_keys, 0);
    return queue->block.until > 0 || (only && only->block.until > 0);
}

static bool has_hope(const struct key_queue *key) {
    if (key->block.until > 0) {
        return !key->block.hopeless;
    }
    for (uint32_t i = 0; i < key->blocked.count; i++) {
        const struct lane *lane = heap_at(&key->blocked, &blocked_lanes, i);
        if (!lane->block.hopeless) {
            return true;
        }
    }
    return false;
}

bool queue_is_hopeless(const struct queue *queue) {
    if (queue->block.until > 0) {
        return queue->block.hopeless;
    }
    if (queue->ready.count > 0 || queue->deferred.count > 0) {
        return false;
    }
    for (uint32_t i = 0; i < queue->timers.count; i++) {
        if (has_hope(heap_at(&queue->timers, &timed_keys, i))) {
            return false;
        }
    }
    return queue->timers.count > 0;
}

size_t queue_lane_count(const struct queue *queue) {
    return g_hash_table_size(queue->lanes);
}
