/** Both ends of a list's jobs: which of those read are run, and where their results are put. */
#pragma once

#include "app/run/course.h"
#include "app/run/feed.h"

/** All zeros before it is opened. */
struct delivery {
    struct engine *engine;
    struct feed *feed;
    struct resume resume;
    struct lobby *lobby;
    struct results *results;
    struct courses *courses;
    struct leftovers *leftovers; /**< NULL without --failed. */
    bool has_old_failures;       /**< Some job went wrong in an earlier run, and that stands. */
    bool discards_results;       /**< The reader has gone, or the input as a whole is wrong. */
    bool has_swept;
};

/**
 * Take the journal, before anything else is written. If another run has it, fails and sets
 * `held_elsewhere`. Close it even after a failure.
 */
bool delivery_claim(struct delivery *delivery, struct engine *engine, struct feed *feed,
                    bool *held_elsewhere, GError **error);

/** Once the engine has started. `on_change` is as for results_new(). */
bool delivery_open(struct delivery *delivery, struct event_base *base, results_change_fn *on_change,
                   void *data, GError **error);
void delivery_close(struct delivery *delivery);

/* These report a failure to the engine. */

/** Takes a job that was just read, and dispatches it unless the journal has settled it. */
void delivery_admit(struct delivery *delivery, struct job *job);

/** Dispatch the jobs that waited for more of the list to be read, if their wait is over. */
void delivery_release(struct delivery *delivery);

void delivery_add(struct delivery *delivery, const struct result *result);

/** Make what has been added last. Call it before more jobs start, and at the time it returns. */
usec delivery_commit(struct delivery *delivery);

/** After the last result: as results_finish(). */
bool delivery_flush(struct delivery *delivery);

/** Once flushed: complete the journal and --failed. */
void delivery_finish(struct delivery *delivery);
