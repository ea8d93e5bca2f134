/**
 * A place where processes share bytes: it swaps them atomically, tells the time, and lets one
 * process wake another. It knows nothing of limits. A backend serves one --id.
 *
 * One operation runs at a time. Each calls back exactly once, never before its call has returned,
 * unless the backend is freed first. After a failure, the next operation connects afresh.
 */
#pragma once

#include "base/error.h"
#include "base/usec.h"

/** Two values are the same version if they agree in this many leading bytes (all, if shorter). */
#define CELL_STAMP_SIZE 16

/** How long the clients of a server that has lost writes are given to come and put them back. */
#define BACKEND_RECESS (750 * USEC_MS)

/** One stored value. */
struct cell {
    char name[33];  /**< Hex digits. */
    GBytes *seen;   /**< The value as last seen, or NULL if absent. A conflict replaces it. */
    GBytes *next;   /**< The value to store, or NULL to only check `seen`. Borrowed. */
    usec keep_for;  /**< When `next` expires. */
    usec binds_for; /**< How long losing `next` would free something that it holds back. */
};

/** An all-or-nothing change. It is borrowed until the callback. */
struct swap {
    struct cell **cells; /**< With none, the swap only reads the clock. */
    size_t cell_count;
    const uint64_t *rings; /**< Clients to wake if it commits. */
    size_t ring_count;
    /** Look out for a loss that only other clients saw. It may then fail to commit regardless. */
    bool guarded;
    /** If guarded: a round trip to make known for some seconds, commit or not. */
    usec round_trip;
    /** If guarded and it commits: the store's time to keep the recess going until, or 0. */
    usec prolongs_to;

    bool committed;  /**< Out: every cell was as seen. Otherwise nothing was changed. */
    usec time;       /**< Out: the store's Unix time, read between the call and the callback. */
    bool restarted;  /**< Out: since the last swap, writes may have been lost. */
    usec slowest;    /**< Out: about the longest `round_trip` that is known, or 0. */
    usec slowest_at; /**< Out: when that was last made known. */
    usec closed_for; /**< Out, when a recess begins or is prolonged: how much is left of it. */
};

/** Whether any cell has a `next`. */
static inline bool swap_stores(const struct swap *swap) {
    for (size_t i = 0; i < swap->cell_count; i++) {
        if (swap->cells[i]->next) {
            return true;
        }
    }
    return false;
}

/**
 * `error` is borrowed: NULL, ERROR_STORE (a swap may or may not have committed), ERROR_STATE,
 * ERROR_WRITE, or ERROR_USAGE for a rejected password or permission. It names the store.
 */
typedef void backend_done_fn(const GError *error, void *data);
typedef void backend_bell_fn(void *data);

struct backend;

struct backend_ops {
    void (*swap)(struct backend *backend, struct swap *swap, backend_done_fn *done, void *data);

    /** Add the name of every cell of this id to `names`, as strings to free with g_free. */
    void (*list)(struct backend *backend, GPtrArray *names, backend_done_fn *done, void *data);

    /**
     * From now on, call `bell` when `client` is rung, and when writes may have been lost.
     * No ring that commits after this call is missed; several may sound as one. Called once at
     * most, possibly during an operation.
     */
    void (*listen)(struct backend *backend, uint64_t client, backend_bell_fn *bell, void *data);

    void (*free)(struct backend *backend);
};

/** The first member of each implementation. */
struct backend {
    const struct backend_ops *ops;
};
