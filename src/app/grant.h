/** One start for one caller, as `wait`, `try` and `exec` get it. */
#pragma once

#include "app/console.h"
#include "app/limiter.h"
#include "app/signals.h"
#include "sched/stall.h"

enum grant_manner {
    GRANT_TRY,  /**< Take it or be refused at once. */
    GRANT_WAIT, /**< Wait for it. */
    GRANT_HOLD, /**< Wait for it, and hold it until its ticket is ended. */
};

struct grant {
    struct ticket ticket; /**< With the latest answer. */
    /** Once granted, where signals go; otherwise they cancel the wait. */
    signals_fn *on_signal;
    void *data;

    struct event_base *base;
    const struct options *options;
    enum grant_manner manner;
    struct console console;
    struct pump *pump;
    struct limiter *limiter;
    struct signals *signals;
    enum grant_stage {
        GRANT_WAITING,
        GRANT_ASKING,
        GRANT_GRANTED,
        GRANT_OVER
    } stage;
    int status;
    int cancelled_by; /**< A signal, or 0. */
    struct stall stall;
    usec ask_at;
    bool announced;
};

/**
 * Run the loop until the start is due, and return EXIT_DONE; or return another status, perhaps with
 * `error` set. Either way, call grant_close().
 */
int grant_obtain(struct grant *grant, struct event_base *base, const struct options *options,
                 enum grant_manner manner, GError **error);

/** End the ticket, tell the store what is left to tell, and free everything. */
void grant_close(struct grant *grant);
