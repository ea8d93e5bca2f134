/** What a run's past says of its present and future, for the progress line. It reads no clock. */
#pragma once

#include "app/dispatch/happening.h"
#include "limit/lesson.h"
#include "output/watch/progress.h"

struct outlook_options {
    const struct rule *rules; /**< Those that every job pays. They are copied. */
    size_t rule_count;
    bool is_keyed;  /**< Other limits apply to some of the jobs. */
    bool is_shared; /**< Other processes may spend the same limits. */
    int64_t jobs;
};

struct outlook;

struct outlook *outlook_new(const struct outlook_options *options, usec now);
void outlook_free(struct outlook *outlook);

void outlook_note(struct outlook *outlook, const struct happening *happening, usec now);
void outlook_learn(struct outlook *outlook, const struct lesson *lesson, usec now);

/** Given a view's counts, fill in the pace, the quota, what holds the run back and the ETA. */
void outlook_fill(struct outlook *outlook, struct progress_view *view, usec now);
