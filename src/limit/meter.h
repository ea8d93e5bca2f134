/**
 * The count kept for one rule: the window, bucket and fixed algorithms.
 *
 * Asking is separate from charging, so a job under several limits pays all of them or none. A
 * grant is `open` until its arrival is known: the caller keeps that sum, and it counts as spent
 * however long it takes. Times are the store's.
 */
#pragma once

#include "base/list.h"
#include "limit/rule.h"

/** So much arrived, at or shortly before this time. */
struct spend {
    usec at;
    amount quantity;
};

struct meter {
    struct rule rule;
    int64_t full_ns;        /**< When the bucket is full again, by arrivals. */
    usec opened_at;         /**< When the refill began, after the bucket was last surely full. */
    int64_t spaced_ns;      /**< When a whole burst may start again, by starts. */
    LIST(struct spend) log; /**< Oldest first; a few hundred at most, whatever the rule's count. */
    amount logged;          /**< The sum of `log`. */
};

void meter_clear(struct meter *meter);

/** Forget what no longer counts. Call it before asking. */
void meter_advance(struct meter *meter, usec now);

/**
 * When `cost` may start, if `reserved` is to start before it; `now` or later. Where that hangs on
 * arrivals yet to come, this is an estimate.
 */
usec meter_ready_at(const struct meter *meter, amount open, amount reserved, amount cost, usec now);

/** Whether meter_ready_at() only estimates, when its three amounts add up to `wanted`. */
bool meter_estimates(const struct meter *meter, amount wanted);

/** Note a grant that starts at `at`. The caller adds it to `open`. */
void meter_start(struct meter *meter, amount cost, usec at);

/** Note an arrival. The caller takes it from `open`. */
void meter_settle(struct meter *meter, amount cost, usec at);

/** Give back part of what arrived at `at`. */
void meter_refund(struct meter *meter, amount quantity, usec at);

/** Count at least what `other`, of the same rule, does: now and at every later time. */
void meter_cover(struct meter *meter, const struct meter *other);

/** Count in a new meter what `source` has logged. */
void meter_inherit(struct meter *meter, const struct meter *source);

/** How much of the rule's capacity is in use, not counting `open`. */
amount meter_used(const struct meter *meter, usec now);

/** When everything settled or started so far has stopped counting. */
usec meter_idle_at(const struct meter *meter);
