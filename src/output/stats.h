/** The numbers of a run, in bounded memory, and their one line of JSON. */
#pragma once

#include "job/outcome.h"
#include "output/log.h"

#include <jansson.h>

/** What only the caller knows. It starts as zeros; NULL strings print as null. */
struct stats_gauges {
    int64_t queued;
    int64_t running;
    int64_t queue_high_water;
    usec oldest_queued; /**< Its age. */
    bool input_complete;
    const char *bottleneck;
    const char *stopped;
    json_t *learned; /**< An array, which is taken. Left out when NULL or empty. */
};

struct stats_counts {
    int64_t read;
    int64_t skipped;
    int64_t results[STATUS_COUNT];
    int64_t errors[FAILURE_CLASS_COUNT];
    int64_t retries;
    int64_t throttled;
    int64_t limit_waits;
    usec waited;
};

typedef void stats_gauges_fn(struct stats_gauges *gauges, void *data);

/** Strings are borrowed. */
struct stats_options {
    const char *file;         /**< NULL is stderr, unless the log shows errors only. */
    usec interval;            /**< Also print this often; 0 for never. */
    const char *key_template; /**< --key, or NULL: it tells whether keys may be secrets. */
};

struct stats;

/** Starts the clock. NULL with ERROR_WRITE if the file cannot be written. */
struct stats *stats_new(struct event_base *base, struct streams *streams, struct log *log,
                        const struct stats_options *options, stats_gauges_fn *read_gauges,
                        void *data, GError **error);
void stats_free(struct stats *stats);

void stats_count_read(struct stats *stats);
void stats_count_skipped(struct stats *stats, int64_t jobs);

/** `http_status` is 0 without a reply. Only VERDICT_THROTTLED counts as throttled. */
void stats_count_attempt(struct stats *stats, int http_status, enum verdict verdict, usec duration,
                         bool is_retry);
void stats_count_result(struct stats *stats, const struct result *result);

/** A limit kept work from starting for this long. */
void stats_count_wait(struct stats *stats, usec duration);

/** How many results had this status. */
int64_t stats_results(const struct stats *stats, enum job_status status);

const struct stats_counts *stats_counts(const struct stats *stats);

/** As they are now, without `learned`. */
struct stats_gauges stats_gauges(const struct stats *stats);

/** Print now, on request: to stderr if they are printed nowhere else. */
void stats_print(const struct stats *stats);

/** Print for the last time, after the last message. Fails with ERROR_WRITE. */
bool stats_finish(struct stats *stats, GError **error);
