/** The one place that decides what an attempt amounts to, and whether it may be repeated. */
#pragma once

#include "exec/options.h"
#include "job/outcome.h"
#include "limit/announcement.h"

struct classifier;

/** `options` is copied, and what it points to borrowed. Fails with ERROR_USAGE on a bad regex. */
struct classifier *classifier_new(const struct classify_options *options, GError **error);
void classifier_free(struct classifier *classifier);

/** Whether doing the job twice is as good as once. `method` is NULL for a command. */
bool classify_is_repeatable(const struct classifier *classifier, const struct job *job,
                            const char *method);

/** Whether a reply with this status could be judged a refusal once its body is in. */
bool classify_may_refuse(const struct classifier *classifier, int status);

/**
 * Judge a reply that is no redirect, by the status and body in `outcome`. When a refusal implies a
 * wait that its headers do not state, that becomes the announcement's `retry_after`.
 */
void classify_reply(const struct classifier *classifier, struct outcome *outcome,
                    struct announcement *announcement, bool repeatable);

/** Judge a command that ended by itself, with this status from waitpid(). */
void classify_exit(const struct classifier *classifier, struct outcome *outcome,
                   const struct job *job, int wait_status);

/** An attempt that broke off before it had an answer. */
struct breakdown {
    bool sent;       /**< The request was written, or the command started. */
    bool lasting;    /**< Another try would end the same way. */
    bool repeatable; /**< From classify_is_repeatable(). */
};

enum verdict classify_breakdown(struct breakdown breakdown);
