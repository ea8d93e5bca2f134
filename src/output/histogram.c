#include "output/histogram.h"

#include <glib.h>

#define STEPS ((int64_t)1 << HISTOGRAM_PRECISION)

void histogram_add(struct histogram *histogram, usec duration) {
    int64_t leading = MAX(duration, 0);
    int64_t shift = 0;
    for (; leading >= 2 * STEPS; leading /= 2) {
        shift++;
    }
    histogram->buckets[shift * STEPS + leading]++;
    histogram->count++;
    histogram->max = MAX(histogram->max, duration);
}

static usec bucket_top(int64_t bucket) {
    const int64_t shift = MAX(bucket / STEPS - 1, 0);
    return ((bucket - shift * STEPS) << shift) | (((usec)1 << shift) - 1);
}

usec histogram_percentile(const struct histogram *histogram, int percent) {
    const int64_t rank = (histogram->count * percent + 99) / 100;
    int64_t bucket = 0;
    for (int64_t seen = histogram->buckets[0]; seen < rank; seen += histogram->buckets[bucket]) {
        bucket++;
    }
    return MIN(bucket_top(bucket), histogram->max);
}
