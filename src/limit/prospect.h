/**
 * When one client could start one job, as far as one scope of a ledger goes.
 *
 * Waiters take turns by reservation: each one ahead in the queue sets its share aside, and a client
 * is served once there is enough for them and for itself. So nobody waits while there is plenty,
 * a large job is not starved, and waiters wake at different times.
 */
#pragma once

#include "limit/ledger.h"

/** What a round trip to the store costs a client. */
struct timing {
    usec now;
    usec lead;    /**< How long before a start the client must ask. */
    usec horizon; /**< How far ahead a start may be granted. More than `lead`. */
};

struct prospect {
    struct readiness ready; /**< With nobody else waiting. */
    bool grantable;         /**< Its turn falls within the horizon, so it may have `ready.at`. */
    usec wake_at;           /**< Otherwise: when to ask again. */
    int64_t share;          /**< How many such starts make one turn. */
    int64_t ahead;          /**< How many wait before it. */
};

/** Whether `a` is served before `b`. */
bool prospect_outranks(const struct waiter *a, const struct waiter *b);

/** `asker` need not be in the ledger's queue; its `wanted` and `wake_at` do not matter. */
struct prospect prospect_of(const struct ledger *ledger, const struct waiter *asker,
                            const struct reserve *reserve, const struct timing *timing);
