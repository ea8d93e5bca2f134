#include "app/serve/roster.h"

#include <string.h>

/* Keys dropped at a time, so that the end of a flood delays no check. */
#define SWEEP_MAX 256

static bool is_idle_before(const void *a, const void *b) {
    return ((const struct roster_entry *)a)->idle_at < ((const struct roster_entry *)b)->idle_at;
}

static const struct heap_order order = {is_idle_before, 0, offsetof(struct roster_entry, place)};

void roster_init(struct roster *roster) {
    *roster =
        (struct roster){.entries = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free)};
}

void roster_clear(struct roster *roster) {
    heap_clear(&roster->by_idle_time);
    g_hash_table_unref(roster->entries);
}

int64_t roster_count(const struct roster *roster) {
    return g_hash_table_size(roster->entries);
}

struct roster_entry *roster_take(struct roster *roster, const char *key, int64_t most, usec now) {
    struct roster_entry *entry = g_hash_table_lookup(roster->entries, key);
    if (!entry) {
        roster_sweep(roster, now);
        if (roster_count(roster) >= most) {
            return NULL;
        }
        const size_t size = strlen(key) + 1;
        entry = g_malloc0(sizeof *entry + size);
        g_strlcpy(entry->key, key, size);
        g_hash_table_insert(roster->entries, entry->key, entry);
    }
    entry->checks++;
    return entry;
}

static void file_or_drop(struct roster *roster, struct roster_entry *entry, usec now) {
    const bool in_use = entry->idle_at > now;
    heap_place(&roster->by_idle_time, &order, entry, in_use);
    if (!in_use && entry->checks == 0) {
        g_hash_table_remove(roster->entries, entry->key);
    }
}

void roster_release(struct roster *roster, struct roster_entry *entry, usec idle_at, usec now) {
    entry->checks--;
    entry->idle_at = MAX(entry->idle_at, idle_at);
    file_or_drop(roster, entry, now);
}

usec roster_sweep(struct roster *roster, usec now) {
    for (int swept = 0;; swept++) {
        struct roster_entry *first = heap_at(&roster->by_idle_time, &order, 0);
        if (!first || first->idle_at > now || swept == SWEEP_MAX) {
            return first ? first->idle_at : USEC_NEVER;
        }
        file_or_drop(roster, first, now);
    }
}
