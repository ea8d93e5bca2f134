#include "output/report/timeline.h"

#include <math.h>

void timeline_init(struct timeline *timeline) {
    timeline->slot_ms = 1;
    timeline->used = 0;
    for (enum series series = 0; series < SERIES_COUNT; series++) {
        for (size_t slot = 0; slot < TIMELINE_SLOTS; slot++) {
            timeline->values[series][slot] = NAN;
        }
    }
}

static double merged(enum series series, double a, double b) {
    if (series <= SERIES_LATENCY_SUM && !isnan(a) && !isnan(b)) {
        return a + b;
    }
    return series == SERIES_QUOTA ? fmin(a, b) : fmax(a, b);
}

void timeline_reach(struct timeline *timeline, int64_t time) {
    for (; time / timeline->slot_ms >= TIMELINE_SLOTS; timeline->slot_ms *= 2) {
        for (enum series series = 0; series < SERIES_COUNT; series++) {
            double *values = timeline->values[series];
            for (size_t slot = 0; slot < TIMELINE_SLOTS; slot++) {
                values[slot] = slot < TIMELINE_SLOTS / 2
                                   ? merged(series, values[2 * slot], values[2 * slot + 1])
                                   : NAN;
            }
        }
    }
    timeline->used = (size_t)(time / timeline->slot_ms) + 1;
}

void timeline_note(struct timeline *timeline, enum series series, int64_t time, double value) {
    double *slot = &timeline->values[series][time / timeline->slot_ms];
    *slot = merged(series, *slot, value);
}

double timeline_highest(const struct timeline *timeline, enum series series) {
    double highest = NAN;
    for (size_t slot = 0; slot < timeline->used; slot++) {
        highest = fmax(highest, timeline->values[series][slot]);
    }
    return highest;
}
