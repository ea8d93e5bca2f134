#include "output/busiest.h"

#include <string.h>

#define KEY_LENGTH_MAX 256

struct busiest {
    GHashTable *keys; /**< To struct busy_key, which holds the key. */
    int64_t missed;   /**< The most jobs that a forgotten key can have had. */
};

struct busiest *busiest_new(void) {
    struct busiest *busiest = g_new(struct busiest, 1);
    *busiest = (struct busiest){g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free), 0};
    return busiest;
}

void busiest_free(struct busiest *busiest) {
    g_hash_table_unref(busiest->keys);
    g_free(busiest);
}

static int64_t possible_jobs(const struct busy_key *entry) {
    return entry->jobs + entry->missed;
}

static int descending(int64_t a, int64_t b) {
    return (a < b) - (a > b);
}

static int by_possible_jobs(const void *a, const void *b) {
    return descending(possible_jobs(*(struct busy_key *const *)a),
                      possible_jobs(*(struct busy_key *const *)b));
}

static int by_jobs(const void *a, const void *b) {
    const struct busy_key *first = *(struct busy_key *const *)a;
    const struct busy_key *second = *(struct busy_key *const *)b;
    const int order = descending(first->jobs, second->jobs);
    return order != 0 ? order : strcmp(first->key, second->key);
}

static GPtrArray *sorted(const struct busiest *busiest, GCompareFunc compare) {
    GPtrArray *entries = g_ptr_array_sized_new(g_hash_table_size(busiest->keys));
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, busiest->keys);
    for (void *entry = NULL; g_hash_table_iter_next(&iter, NULL, &entry);) {
        g_ptr_array_add(entries, entry);
    }
    g_ptr_array_sort(entries, compare);
    return entries;
}

static void forget_quieter_half(struct busiest *busiest) {
    g_autoptr(GPtrArray) entries = sorted(busiest, by_possible_jobs);
    for (guint i = entries->len / 2; i < entries->len; i++) {
        const struct busy_key *entry = entries->pdata[i];
        busiest->missed = MAX(busiest->missed, possible_jobs(entry));
        g_hash_table_remove(busiest->keys, entry->key);
    }
}

void busiest_count(struct busiest *busiest, const char *key, bool ok) {
    g_autofree char *hash = strlen(key) > KEY_LENGTH_MAX
                                ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1)
                                : NULL;
    const char *name = hash ? hash : key;
    struct busy_key *entry = g_hash_table_lookup(busiest->keys, name);
    if (!entry) {
        if (g_hash_table_size(busiest->keys) == BUSIEST_TRACKED) {
            forget_quieter_half(busiest);
        }
        const size_t size = strlen(name) + 1;
        entry = g_malloc0(sizeof *entry + size);
        entry->missed = busiest->missed;
        memcpy(entry->key, name, size);
        g_hash_table_insert(busiest->keys, entry->key, entry);
    }
    entry->jobs++;
    entry->ok += ok;
}

GPtrArray *busiest_top(const struct busiest *busiest, guint max) {
    GPtrArray *entries = sorted(busiest, by_jobs);
    g_ptr_array_set_size(entries, (int)MIN(entries->len, max));
    return entries;
}
