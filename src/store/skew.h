/** What round trips have shown of a backend's clock, and of how long they take. */
#pragma once

#include "limit/step.h"

/** The backend's clock is ours plus something from `early` to `late`. */
struct skew {
    int64_t samples; /**< Until the first, the bounds are a guess. */
    usec early;
    usec late;
    usec measured_at;
    usec round_trip;
    usec slowest; /**< The round trip of a distant client that was losing races, or 0. */
};

/**
 * The backend's clock read `time` between our `sent_at` and `heard_at`. Returns false if that
 * contradicts what was known by more than drift explains: a clock was set, or it is another's.
 */
bool skew_observe(struct skew *skew, usec time, usec sent_at, usec heard_at);

/** About the quickest round trip of late; 0 until there have been enough to tell. */
usec skew_distance(const struct skew *skew);

/** How long to leave the backend to the slowest client, which lost a race this long `ago`. */
usec skew_time_to_yield(const struct skew *skew, usec ago);

/** The clock for a step that is computed at our `now`. */
struct step_clock skew_clock(const struct skew *skew, usec now);

/** Go at the pace of the slowest client, or the ledger would never be still for long enough. */
void skew_keep_pace(const struct skew *skew, struct timing *timing);
