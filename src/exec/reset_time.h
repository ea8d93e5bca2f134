/** The many ways in which services write when quota returns. */
#pragma once

#include "base/usec.h"

#include <stdbool.h>

struct reset_time {
    usec after;     /**< From now; 0 for a moment that has passed. */
    usec precision; /**< By how much it may be late. */
    bool absolute;  /**< It was written as a moment, not as a wait. */
};

/** Unix time on a service's clock: that of its Date header, or `ours` if that is NULL or no date.
 */
usec reset_time_clock(const char *date, usec ours);

/**
 * Parse seconds to wait, a duration such as "6m0s", Unix time in seconds or milliseconds, an ISO
 * 8601 time or an HTTP date. `now` is from reset_time_clock(). Fails, leaving `out` alone, on
 * anything else and on a wait over DURATION_MAX.
 */
bool reset_time_parse(struct reset_time *out, const char *text, usec now);
