/** Using a backend from a test, one blocking call at a time. Every call checks the callback rules.
 */
#pragma once

#include "redis_fixture.h"
#include "store/backend/backend.h"

#include <event2/event.h>

/** A timeout that a busy machine does not reach. */
#define PROBE_PATIENCE (30 * USEC_SECOND)

/** The ACL rules that the manual says cannot be left out. */
#define LEAST_PERMISSIONS \
    "~ratelim:* +eval +evalsha +time +get +set +rpush +ltrim +pexpire +blpop +scan"

#define CELL_A "000000000000000000000000000000aa"
#define CELL_B "000000000000000000000000000000bb"

typedef struct probe {
    struct event_base *base;
    struct backend *backend;
    bool guarded;     /**< For probe_put and probe_get. */
    unsigned pending; /**< Operations that have yet to call back. */
    unsigned rings;   /**< Times that the bell has sounded. */
    GError *error;    /**< Of the last operation. */
    struct swap swap; /**< The last one that probe_put or probe_get made. */
    char *value;      /**< What probe_get last found. */
} probe;

/** An empty folder, which is deleted when the test ends. */
const char *probe_folder(void);
void probe_delete_tree(const char *path);

/** Each probe has an event loop of its own, as a process would. */
probe *probe_sqlite(const char *state_dir, const char *id, usec timeout);
probe *probe_redis(const char *url, const char *prefix, const char *id, usec timeout);
void probe_free(probe *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(probe, probe_free)

/** Start a swap, and wait for its end. probe_finish returns false if it set `error`. */
void probe_start(probe *self, struct swap *swap);
bool probe_finish(probe *self);

/** Run a swap that must not fail. Returns whether it committed. */
bool probe_swap(probe *self, struct swap *swap);

/** Change a cell from `seen` (NULL: absent) to `next` for an hour. False on conflict or error. */
bool probe_put(probe *self, const char *name, const char *seen, const char *next);

/** The text in a cell, or NULL. It must not fail. Valid until the next call. */
const char *probe_get(probe *self, const char *name);

/** The names of the cells, sorted and joined by spaces. Free it with g_free. */
char *probe_list(probe *self);

/** Assert that a write fails with `code` and a message that contains `words`. */
void probe_assert_fails(probe *self, enum error_code code, const char *words);

void probe_listen(probe *self, uint64_t client);
void probe_ring(probe *self, uint64_t client);

/** Run the loop until the bell has sounded, and set `rings` back to 0. */
void probe_await_ring(probe *self);

/** Assert that a ring gets through `redis`. A sound alone might be the alarm for a lost link. */
void probe_assert_listens(probe *self, uint64_t client, const struct redis_fixture *redis);

/** Run the loop for a while, to show that something does not happen. */
void probe_idle(probe *self, usec duration);

/** `text` without its NUL, or NULL for NULL. */
GBytes *probe_bytes(const char *text);
