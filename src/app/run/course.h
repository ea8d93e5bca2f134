/**
 * The course of a job through its attempts, where more is asked than to make them: it is recorded
 * in the journal, its replies are saved to a file, and it is led from page to page.
 */
#pragma once

#include "app/engine.h"
#include "app/run/resume.h"
#include "output/results.h"

struct courses;

/** All are borrowed. Becomes the pager of the engine's dispatcher. */
struct courses *courses_new(struct event_base *base, struct engine *engine,
                            const struct resume *resume, struct results *results);
void courses_free(struct courses *courses);

/** As exec_start(), but under a journal the start waits for courses_launch(). */
void courses_start(struct courses *courses, const struct job *job, const struct hop *hop,
                   const struct attempt_callbacks *callbacks, void *data);

/**
 * Start the jobs that wait, after a flush of the journal if some are not safe to repeat. If that
 * is very slow they are withdrawn, and need no flush when they come again.
 */
void courses_launch(struct courses *courses);

/** Print and record the job's result. Fails as results_add() does. */
bool courses_finish(struct courses *courses, const struct result *result, GError **error);
