/** One quota that a service announces, followed from reply to reply. Times are the store's. */
#pragma once

#include "limit/announcement.h"

struct quota {
    char name[ANNOUNCEMENT_NAME_SIZE];
    GQuark unit;
    amount limit;       /**< Or ANNOUNCED_NOTHING. */
    amount remaining;   /**< At `seen_at`. Requests in flight are not yet taken off. */
    double refill;      /**< Thousandths that come back each microsecond; 0 if all come at reset. */
    amount unexplained; /**< How far it has fallen in this window, less what our replies cost. */
    usec round_trip;    /**< Of the latest request. */
    usec seen_at;
    usec reset_at;
    usec began_at; /**< When the first reply of this window came. */
    usec heard_at; /**< When the latest reply came. */
    usec probe_at; /**< Past the reset, one request finds out what there is; the next waits. */
};

/** Take in what the reply to a request of `cost` sent at `sent_at` said. A stale reply never raises
 * it. */
void quota_learn(struct quota *quota, const struct announced *news, amount cost, usec sent_at,
                 usec heard_at);

/** Take off a request whose reply did not mention this quota. */
void quota_spend(struct quota *quota, amount cost, usec heard_at);

/** Whether `wanted` and the reserve fit in the whole limit, as far as that is known. */
bool quota_can_hold(const struct quota *quota, amount wanted, const struct reserve *reserve);

/** What is left at `now`, less the reserve. It may be negative. */
amount quota_left(const struct quota *quota, const struct reserve *reserve, usec now);

/** When `wanted`, which includes all that is in flight, is there or may be probed for. */
usec quota_ready_at(const struct quota *quota, amount wanted, const struct reserve *reserve,
                    usec now);

/** Note a grant that brings what is in flight to `wanted`. */
void quota_start(struct quota *quota, amount wanted, const struct reserve *reserve, usec at);
