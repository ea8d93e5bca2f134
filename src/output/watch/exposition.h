/** Writing metrics in the text format of Prometheus. */
#pragma once

#include "base/usec.h"

#include <glib.h>

#define EXPOSITION_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

/** Bucket bounds go 1, 2.5, 5, 10 and so on, from 100 microseconds to 500 seconds. */
#define EXPOSITION_BUCKETS 21

/** Durations. All zeros is empty. */
struct exposition_histogram {
    int64_t buckets[EXPOSITION_BUCKETS];
    int64_t count;
    usec sum;
};

/** Every name gets "ratelim_" in front. */
struct exposition {
    GString *text;
    const char *id;   /**< If not NULL, the label `id` of every sample. */
    const char *name; /**< Of the metric that was begun last. */
};

/** Begin a metric, whose samples follow. `help` is one line. A counter's name ends in "_total". */
void exposition_counter(struct exposition *out, const char *name, const char *help);
void exposition_gauge(struct exposition *out, const char *name, const char *help);

/** One sample. After `value` come the names and values of its labels in turn, then NULL. */
void exposition_sample(struct exposition *out, double value, ...) G_GNUC_NULL_TERMINATED;

/** A whole metric, in seconds. */
void exposition_histogram(struct exposition *out, const char *name, const char *help,
                          const struct exposition_histogram *histogram);

void exposition_observe(struct exposition_histogram *histogram, usec duration);
