/** The jobs of a run: its input as the options describe it, checked against --auth-host. */
#pragma once

#include "app/run/coverage.h"
#include "input/input.h"

struct feed {
    const struct options *options;
    struct input *input;
    struct auth *auth;
    struct tally *paths; /**< That --save has given out. */
    struct coverage coverage;
    int64_t units_checked_at; /**< The number of jobs that is enough to judge by; 0 once that is
                                 done. */
    bool per_host;
    bool ended;
    bool started; /**< Set it once a job has run: jobs for a second origin are then just invalid. */
};

/** Also refuses an output file that is an input. Fails with ERROR_USAGE; close it all the same. */
bool feed_open(struct feed *feed, struct event_base *base, const struct options *options,
               struct log *log, void (*on_readable)(void *data), void *data, GError **error);
void feed_close(struct feed *feed);

/** The next job, which the caller takes. NULL if none is at hand, it has `ended`, or on an error.
 */
struct job *feed_next(struct feed *feed, GError **error);

/** Keep the name of the job's --save file from others, or make it invalid if another has that. */
bool feed_reserve_file(struct feed *feed, struct job *job, GError **error);

/** The same for a job that is to run, which is also invalid if its file must not be replaced. */
bool feed_claim_file(struct feed *feed, struct job *job, GError **error);
