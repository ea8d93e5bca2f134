/**
 * One shared ledger as this process knows it. It remembers the last version that it saw, so that
 * it can tell when the backend has lost that, and put it back.
 */
#pragma once

#include "limit/codec.h"
#include "limit/step.h"
#include "store/backend/backend.h"

struct replica {
    struct cell cell;
    struct ledger ledger;   /**< Between replica_open() and replica_close(). */
    struct edition edition; /**< Of `ledger`. */
    bool mended;            /**< `ledger` differs from `cell.seen`, and has to be written. */

    usec linger; /**< As in the terms. */

    GBytes *known;     /**< The latest good version, or NULL. */
    usec known_offset; /**< The backend's clock less ours, when that was seen. */
    bool doubtful;     /**< The backend may lack part of `known`, whatever its revision says. */
    usec idle_at;      /**< From then on, on our clock, nothing that we wrote in it counts. */
};

/** `key` is NULL for the total. Only a hash of it is stored. */
void replica_name_cell(struct cell *cell, const char *key);

struct replica *replica_new(const char *key);
void replica_free(struct replica *replica);

/** Whether it is in doubt and worth mending. An idle one is, since others may have spent unseen. */
bool replica_needs_check(const struct replica *replica, const struct step_clock *clock);

/** Decode the cell as it was seen, mending any loss. Fails with ERROR_STATE. */
bool replica_open(struct replica *replica, const struct step_clock *clock, uint64_t client,
                  GError **error);

/** Drop the ledger. If it has `changed` or was mended, it becomes the cell's `next`. */
void replica_close(struct replica *replica, const struct step_clock *clock, bool changed);

/** The swap committed. */
void replica_commit(struct replica *replica, const struct step_clock *clock);

/** While the backend is down: decode what is known; then keep the result, to be merged later. */
void replica_open_alone(struct replica *replica, const struct step_clock *clock);
void replica_close_alone(struct replica *replica, const struct step_clock *clock);
