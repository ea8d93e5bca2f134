#include "exec/dating.h"

#include <glib.h>

/* A crawl must not grow without bound, and forgetting is cheap: the next reply teaches it anew. */
#define ORIGINS_MAX 4096

struct dating {
    usec cap;
    usec quickest_run;          /* USEC_NEVER before the first. */
    GHashTable *quickest_reply; /* Origin to usec. */
};

struct dating *dating_new(usec cap) {
    struct dating *dating = g_new(struct dating, 1);
    *dating = (struct dating){
        .cap = cap,
        .quickest_run = USEC_NEVER,
        .quickest_reply = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    return dating;
}

void dating_free(struct dating *dating) {
    g_hash_table_unref(dating->quickest_reply);
    g_free(dating);
}

void dating_note_reply(struct dating *dating, const char *origin, usec took) {
    usec *quickest = g_hash_table_lookup(dating->quickest_reply, origin);
    if (quickest) {
        *quickest = MIN(*quickest, took);
        return;
    }
    if (g_hash_table_size(dating->quickest_reply) >= ORIGINS_MAX) {
        g_hash_table_remove_all(dating->quickest_reply);
    }
    g_hash_table_insert(dating->quickest_reply, g_strdup(origin), g_memdup2(&took, sizeof took));
}

void dating_note_run(struct dating *dating, usec took) {
    dating->quickest_run = MIN(dating->quickest_run, took);
}

static usec date(const struct dating *dating, usec from, usec until, usec way_back) {
    const usec latest = MIN(until, from + dating->cap);
    return MAX(from, latest - way_back);
}

usec dating_of_request(const struct dating *dating, const char *origin, usec written, usec until) {
    const usec *quickest = g_hash_table_lookup(dating->quickest_reply, origin);
    return date(dating, written, until, quickest ? *quickest : 0);
}

usec dating_of_command(const struct dating *dating, usec started, usec until) {
    /* Even the quickest run spent some of its time before it sent anything. */
    const usec quickest = dating->quickest_run;
    return date(dating, started, until, quickest == USEC_NEVER ? 0 : quickest * 9 / 10);
}
