/** Arrival times in rising order: the referee's sliding window. It shares no code with ratelim. */
#pragma once

#include "base/usec.h"

#include <glib.h>
#include <stdbool.h>

GArray *arrivals_new(void);

/** Connections are not read in order of arrival, so `time` may belong before the end. */
void arrivals_add(GArray *arrivals, usec time);

/** Add `time` unless some span of `window` would then hold more than `limit`. */
bool arrivals_admit(GArray *arrivals, usec time, int64_t limit, usec window);

/** The most arrivals in any span of `window`. Two that are exactly `window` apart share none. */
int64_t arrivals_fullest(const GArray *arrivals, usec window);

/**
 * The share of the quota that was used: `window` over the mean time from an arrival to the one
 * `limit` later. It is fair to bursts and to even spacing alike. 0 with too few arrivals.
 */
double arrivals_used(const GArray *arrivals, int64_t limit, usec window);
