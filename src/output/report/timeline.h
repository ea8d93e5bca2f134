/** Series of values over a run of any length, in a bounded number of equal slots. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define TIMELINE_SLOTS 320
#define TIMELINE_WINDOWS 4

enum series {
    /* These add up within a slot, */
    SERIES_REFUSALS,
    SERIES_ATTEMPTS,
    SERIES_LATENCY_SUM,
    /* these keep their highest value, */
    SERIES_LATENCY_MAX,
    SERIES_QUEUED,
    SERIES_OWN_WAIT,
    SERIES_PAUSE,
    SERIES_WINDOW, /**< The first of TIMELINE_WINDOWS. */
    /* and this its lowest. */
    SERIES_QUOTA = SERIES_WINDOW + TIMELINE_WINDOWS,
    SERIES_COUNT,
};

/** Times are milliseconds from the start of the run. */
struct timeline {
    int64_t slot_ms;
    size_t used;
    double values[SERIES_COUNT][TIMELINE_SLOTS]; /**< NAN where nothing was noted. */
};

void timeline_init(struct timeline *timeline);

/** Make room up to `time`, by widening the slots if need be. */
void timeline_reach(struct timeline *timeline, int64_t time);

/** `time` has been reached. */
void timeline_note(struct timeline *timeline, enum series series, int64_t time, double value);

/** NAN if the series is empty. */
double timeline_highest(const struct timeline *timeline, enum series series);
