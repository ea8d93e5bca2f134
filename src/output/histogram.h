/** Percentiles of any number of durations, to within 1%, in constant memory. */
#pragma once

#include "base/usec.h"

/** Each doubling of the duration is split into 2 to this power of buckets. */
#define HISTOGRAM_PRECISION 7

/** All zeros is empty. */
struct histogram {
    int64_t count;
    usec max;
    int64_t buckets[(64 - HISTOGRAM_PRECISION) << HISTOGRAM_PRECISION];
};

void histogram_add(struct histogram *histogram, usec duration);

/** What `percent` of the durations do not exceed: never too low, nor above `max`. 0 if empty. */
usec histogram_percentile(const struct histogram *histogram, int percent);
