#include "output/report/window.h"

#include <string.h>

struct tally {
    double cost;
    int64_t entries;
    char key[];
};

/* The starts of one key in one millisecond. */
struct entry {
    int64_t time;
    double cost;
    struct tally *tally;
};

void window_init(struct window *window) {
    window->keys = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
}

void window_clear(struct window *window) {
    g_queue_clear_full(&window->starts, g_free);
    g_hash_table_unref(window->keys);
}

void window_advance(struct window *window, int64_t time) {
    const struct entry *oldest = NULL;
    while ((oldest = g_queue_peek_head(&window->starts)) &&
           (double)(time - oldest->time) >= window->period_ms) {
        window->total -= oldest->cost;
        oldest->tally->cost -= oldest->cost;
        if (--oldest->tally->entries == 0) {
            g_hash_table_remove(window->keys, oldest->tally->key);
        }
        g_free(g_queue_pop_head(&window->starts));
    }
}

double window_add(struct window *window, int64_t time, const char *key, double cost) {
    window_advance(window, time);
    key = window->is_per_key ? key : "";
    struct tally *tally = g_hash_table_lookup(window->keys, key);
    if (!tally) {
        const size_t size = strlen(key) + 1;
        tally = g_malloc0(sizeof *tally + size);
        memcpy(tally->key, key, size);
        g_hash_table_insert(window->keys, tally->key, tally);
    }
    struct entry *entry = g_queue_peek_tail(&window->starts);
    if (!entry || entry->time != time || entry->tally != tally) {
        entry = g_new(struct entry, 1);
        *entry = (struct entry){time, 0, tally};
        tally->entries++;
        g_queue_push_tail(&window->starts, entry);
    }
    entry->cost += cost;
    window->total += cost;
    return tally->cost += cost;
}
