/**
 * Where ledgers live. A store's one job is to make a step atomic.
 *
 *   memory   for one process              shared   for many, over a backend/ that swaps bytes
 *   replica  one shared ledger, as seen   skew     the backend's clock against ours
 *   gate     what the rest of ratelim     account  what a gate has to tell one ledger
 *            asks, with its `ticket`s     admin    status and reset
 */
#pragma once

#include "limit/step.h"

struct store;

struct store_ops {
    /**
     * Run a step. True if it is done; otherwise the batch stays borrowed until `done` is called.
     * One runs at a time.
     */
    bool (*run)(struct store *store, const struct batch *batch);

    /** While a shared store is down, run a step on this process's own copy, at once. */
    void (*run_alone)(struct store *store, const struct batch *batch);

    /** Once a shared store has `lost_writes`: the keys (NULL for the total) that need a step. */
    GPtrArray *(*doubtful_keys)(struct store *store);

    void (*free)(struct store *store);
};

/** The first member of each implementation. Its user sets the callbacks and their `data`. */
struct store {
    const struct store_ops *ops;
    bool shared;
    bool vigilant;    /**< Set by its user: listen for losses even with nothing held or awaited. */
    bool lost_writes; /**< It may have; doubtful_keys() clears this. */

    /** Until then, on our clock, others may be putting back what it lost: it answers no asks. */
    usec closed_until;
    bool put_off; /**< The last step had asks and found it closed. It may have been applied. */

    /** Until then it should be given no step, so that a distant client can get a swap in. */
    usec yields_until;

    /** `error` is as a backend gives it. After one, the step may or may not have been applied. */
    void (*done)(const GError *error, void *data);
    /** Something that this process waits for has come closer, or a connection was lost. */
    void (*bell)(void *data);
    void *data;
};
