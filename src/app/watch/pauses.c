#include "app/watch/pauses.h"

/* Refusals of requests that were in flight together move the end of their pause by about this. */
#define LONGEST_SLACK USEC_SECOND

#define FIRST_SWEEP 64

struct pauses {
    GHashTable *ends; /**< By subject: a wait that ends by this time is part of the known pause. */
    guint sweep_at;   /**< The size at which to forget those that are over. */
};

struct pauses *pauses_new(void) {
    struct pauses *pauses = g_new(struct pauses, 1);
    *pauses = (struct pauses){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                              FIRST_SWEEP};
    return pauses;
}

void pauses_free(struct pauses *pauses) {
    g_hash_table_unref(pauses->ends);
    g_free(pauses);
}

static bool is_pause(const struct happening *held) {
    if (held->hold == HOLD_RATE) {
        return held->time >= PAUSES_SHORTEST_OWN;
    }
    return held->time > 0 && (held->hold == HOLD_QUOTA || held->hold == HOLD_PAUSE);
}

static gboolean is_over(void *subject G_GNUC_UNUSED, void *end, void *now) {
    return *(const usec *)end < *(const usec *)now;
}

bool pauses_is_new(struct pauses *pauses, const struct happening *held, usec now) {
    if (!is_pause(held)) {
        return false;
    }
    g_autofree char *subject = held->hold == HOLD_RATE
                                   ? g_strdup(held->key)
                                   : g_strjoin("\n", held->key, held->origin, held->resource, NULL);
    const usec *known = g_hash_table_lookup(pauses->ends, subject);
    if (known && now + held->time <= *known) {
        return false;
    }
    if (g_hash_table_size(pauses->ends) >= pauses->sweep_at) {
        g_hash_table_foreach_remove(pauses->ends, is_over, &now);
        pauses->sweep_at = 2 * g_hash_table_size(pauses->ends) + FIRST_SWEEP;
    }
    const usec end = now + held->time + MIN(held->time / 2, LONGEST_SLACK);
    g_hash_table_insert(pauses->ends, g_steal_pointer(&subject), g_memdup2(&end, sizeof end));
    return true;
}
