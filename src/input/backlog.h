/**
 * Jobs that were read but have not finished, by `seq`. The first few thousand stay in memory and
 * the rest go to a scratch file, so memory stays flat however many wait.
 */
#pragma once

#include "job/job.h"

struct backlog;

struct backlog *backlog_new(void);

/** Also frees the jobs that are left, pinned or not. */
void backlog_free(struct backlog *backlog);

/**
 * Takes `job`, which the caller must not use again. Its `seq` is above all earlier ones; gaps are
 * fine. On ERROR_WRITE the job is held all the same, in memory, so that none is lost.
 */
bool backlog_add(struct backlog *backlog, struct job *job, GError **error);

/**
 * Borrow a job, pinned at one address until it is released or removed. Pins are not counted.
 * NULL with no error if there is no such job; NULL with ERROR_WRITE if it cannot be read back.
 */
struct job *backlog_get(struct backlog *backlog, int64_t seq, GError **error);

/** Unpin a job that has to wait again. Changes made to it may be lost. */
void backlog_release(struct backlog *backlog, struct job *job);

/** Forget and free a pinned job. */
void backlog_remove(struct backlog *backlog, struct job *job);
