#include "exec/dating.h"

#include <glib.h>

/* A crawl must not grow without bound, and forgetting is cheap: the next reply teaches it anew. */
#define ORIGINS_MAX 4096

/* Each is USEC_NEVER until there have been enough answers. */
struct answers {
    usec first_at;
    usec quickest;
    usec runner_up;
};

static const struct answers no_answers = {USEC_NEVER, USEC_NEVER, USEC_NEVER};

struct dating {
    usec cap;
    struct answers runs;
    GHashTable *replies; /* Origin to struct answers. */
};

struct dating *dating_new(usec cap) {
    struct dating *dating = g_new(struct dating, 1);
    *dating = (struct dating){
        .cap = cap,
        .runs = no_answers,
        .replies = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    return dating;
}

void dating_free(struct dating *dating) {
    g_hash_table_unref(dating->replies);
    g_free(dating);
}

static void note(struct answers *answers, usec from, usec until) {
    const usec took = until - from;
    answers->first_at = MIN(answers->first_at, until);
    answers->runner_up = MIN(answers->runner_up, MAX(answers->quickest, took));
    answers->quickest = MIN(answers->quickest, took);
}

void dating_note_reply(struct dating *dating, const char *origin, usec sent, usec answered) {
    struct answers *replies = g_hash_table_lookup(dating->replies, origin);
    if (!replies) {
        if (g_hash_table_size(dating->replies) >= ORIGINS_MAX) {
            g_hash_table_remove_all(dating->replies);
        }
        replies = g_memdup2(&no_answers, sizeof no_answers);
        g_hash_table_insert(dating->replies, g_strdup(origin), replies);
    }
    note(replies, sent, answered);
}

void dating_note_run(struct dating *dating, usec started, usec ended) {
    note(&dating->runs, started, ended);
}

/*
 * The least that an answer can take, for a process whose time before it sends is hidden in that.
 * Those that start before any has answered may all be slow alike, from cold caches, so nothing is
 * assumed of them. Later, the next may beat the quickest by as much as that beat the runner-up.
 */
static usec least_possible(const struct answers *answers, usec started) {
    if (!answers || started < answers->first_at) {
        return 0;
    }
    return MAX(answers->quickest - (answers->runner_up - answers->quickest), 0);
}

static usec date(const struct dating *dating, usec from, usec until, usec way_back) {
    const usec latest = MIN(until, from + dating->cap);
    return MAX(from, latest - way_back);
}

usec dating_of_request(const struct dating *dating, const char *origin, usec written, usec until) {
    const struct answers *replies = g_hash_table_lookup(dating->replies, origin);
    return date(dating, written, until, replies ? replies->quickest : 0);
}

usec dating_of_call(const struct dating *dating, const char *origin, usec started, usec until) {
    const struct answers *replies = g_hash_table_lookup(dating->replies, origin);
    return date(dating, started, until, least_possible(replies, started));
}

usec dating_of_command(const struct dating *dating, usec started, usec until) {
    /* Even the quickest run spent some of its time before it sent anything. */
    return date(dating, started, until, least_possible(&dating->runs, started) * 9 / 10);
}
