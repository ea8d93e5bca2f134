/** A ledger as three numbers: the limit that is nearest to spent, what is left, and until when. */
#pragma once

#include "limit/ledger.h"

/** Times are the store's. Start from zeros and a `time`; `limit` stays 0 if there is none. */
struct summary {
    usec time;
    GQuark unit;
    amount limit;
    amount remaining;
    usec reset_at; /**< When all of the limit is back. */
};

struct summary summary_of_limit(const struct ledger *ledger, const struct limit *limit, usec now);
struct summary summary_of_quota(const struct ledger *ledger, const struct origin *origin,
                                const struct quota *quota, const struct reserve *reserve, usec now);

/** Replace the summary by `other`, if that pays for fewer jobs of `cost`. */
void summary_keep_tighter(struct summary *summary, struct summary other, const struct cost *cost);

/** Likewise, for every limit and current quota of `ledger`. */
void summary_narrow(struct summary *summary, const struct ledger *ledger,
                    const struct reserve *reserve, const struct cost *cost);
