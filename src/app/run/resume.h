/** --journal, --retry-failed and --refresh: what earlier runs mean for each job of this one. */
#pragma once

#include "cli/options.h"
#include "output/journal/journal.h"
#include "output/log.h"

/** All zeros is no journal, under which every job runs. */
struct resume {
    const struct options *options;
    const char *const *headers;
    struct journal *journal;
    struct identity *identity;
    struct classifier *classifier;
    usec stale_before; /**< Unix time, by --refresh. */
};

enum plan {
    PLAN_RUN,
    PLAN_SKIP,   /**< It is done. */
    PLAN_RECALL, /**< It went wrong, which was printed then and still stands. */
    PLAN_MOURN,  /**< A run died with it in flight, and it has had no result. */
};

struct review {
    enum plan plan;
    /* For the last two plans: */
    enum job_status status;
    enum failure_class failure;
    const char *cause;
};

/** `headers` are the -H lines that all jobs share, borrowed. Fails as journal_open() does. */
bool resume_open(struct resume *resume, const struct options *options, const char *const *headers,
                 bool *held_elsewhere, GError **error);
void resume_close(struct resume *resume);

/**
 * For each job, in input order. Fills in its history, its next page and its conditions. One that
 * differs from another only in credentials is ERROR_USAGE, or invalid if the run `has_started`.
 */
bool resume_review(struct resume *resume, struct job *job, bool has_started, struct review *out,
                   GError **error);

/** Whether doing the job twice is as good as once. Needs a journal. */
bool resume_is_repeatable(const struct resume *resume, const struct job *job);

/** A bookmark of the job as the journal may hold it. Free it with g_free. */
char *resume_hide_credentials(const struct resume *resume, const struct job *job,
                              const char *bookmark);

/** Report and clear the error of a journal that is held elsewhere. Returns the exit status. */
int resume_give_way(struct log *log, GError **error);
