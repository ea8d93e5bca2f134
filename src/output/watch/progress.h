/** The live line of --progress. */
#pragma once

#include "base/cost.h"
#include "base/usec.h"
#include "output/streams.h"

struct progress_view {
    int64_t done;
    int64_t total;
    bool total_is_known; /**< Otherwise more jobs may follow. */
    int64_t running;
    int64_t failed;
    double pace; /**< Starts per second. */

    bool has_quota;
    amount quota_left;
    GQuark quota_unit;

    const char *holding; /**< What holds the run back, or NULL. */
    usec resumes_in;     /**< Or 0. */
    usec eta;            /**< USEC_NEVER if it is not known. */
};

/** Append the line, in at most `width` columns: the parts that matter least are left out. */
void progress_format(GString *out, const struct progress_view *view, size_t width, bool colored);

typedef void progress_read_fn(struct progress_view *view, void *data);

struct progress;

/** On stderr: redrawn in place on a terminal; elsewhere a plain line each second. */
struct progress *progress_new(struct event_base *base, struct streams *streams,
                              progress_read_fn *read, void *data);

/** Erases the line. */
void progress_free(struct progress *progress);

/** Whether stderr is a terminal on which a line can be redrawn. */
bool progress_has_terminal(void);
