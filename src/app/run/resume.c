#include "app/run/resume.h"

#include "app/exit_status.h"
#include "app/run/keyring.h"
#include "app/run/pages.h"
#include "exec/classify.h"
#include "output/journal/identity.h"
#include "output/save.h"

#include <inttypes.h>
#include <sys/stat.h>

bool resume_open(struct resume *resume, const struct options *options, const char *const *headers,
                 bool *held_elsewhere, GError **error) {
    *resume =
        (struct resume){.options = options,
                        .headers = headers,
                        .journal = journal_open(options->resume.journal, held_elsewhere, error)};
    if (!resume->journal) {
        return false;
    }
    resume->identity = identity_new(options->http.method, headers);
    resume->classifier =
        classifier_new(&(struct classify_options){.idempotent = options->control.idempotent}, NULL);
    resume->stale_before = options->resume.refresh > 0 ? usec_unix() - options->resume.refresh : 0;
    return true;
}

void resume_close(struct resume *resume) {
    g_clear_pointer(&resume->journal, journal_close);
    g_clear_pointer(&resume->identity, identity_free);
    g_clear_pointer(&resume->classifier, classifier_free);
}

bool resume_is_repeatable(const struct resume *resume, const struct job *job) {
    return classify_is_repeatable(resume->classifier, job,
                                  job->url ? job_method(job, resume->options->http.method) : NULL);
}

static struct review review_failure(const struct resume *resume, const struct job *job,
                                    const struct journal_entry *entry) {
    struct review review = {PLAN_RECALL, STATUS_FAILED, entry->failure, NULL};
    if (entry->state == JOURNAL_DEAD_END) {
        review.cause =
            "its pages led nowhere in an earlier run; --retry-failed fetches them all again";
    } else if (entry->state == JOURNAL_HARMLESS || resume_is_repeatable(resume, job)) {
        /* The run that takes over from a killed one gives the output that it would have given. */
        review.plan = entry->printed && entry->is_of_killed_run ? PLAN_RECALL : PLAN_RUN;
        review.status = entry->failure == FAILURE_DEADLINE ? STATUS_EXPIRED : STATUS_FAILED;
        review.cause =
            "it went wrong in the run that this one completes; the next run tries it again";
    } else if (entry->state == JOURNAL_FAILED) {
        review.cause =
            "it failed in an earlier run and is not safe to repeat; --retry-failed runs it again";
    } else {
        review.plan = entry->state == JOURNAL_STARTED ? PLAN_MOURN : PLAN_RECALL;
        review.status = STATUS_UNKNOWN;
        review.failure = entry->failure == FAILURE_NONE
                             ? (job->url ? FAILURE_NETWORK : FAILURE_EXIT)
                             : entry->failure;
        review.cause = "an earlier run started it and did not see it end; it is not safe to "
                       "repeat, but --retry-failed runs it again";
    }
    return review;
}

static struct review review_entry(const struct resume *resume, const struct job *job,
                                  const struct journal_entry *entry) {
    const bool is_stale = entry->time < resume->stale_before;
    if (entry->state == JOURNAL_DONE) {
        return (struct review){.plan = is_stale ? PLAN_RUN : PLAN_SKIP};
    }
    if (entry->state == JOURNAL_PENDING || entry->state == JOURNAL_INVALID ||
        resume->options->resume.retry_failed || (entry->state == JOURNAL_DEAD_END && is_stale)) {
        return (struct review){.plan = PLAN_RUN};
    }
    return review_failure(resume, job, entry);
}

/* Without the pages so far, it has to start again at the first. */
static bool has_draft(const struct job *job, int64_t size) {
    g_autofree char *draft = save_draft_path(job->save, true);
    struct stat file;
    return stat(draft, &file) == 0 && file.st_size >= size;
}

char *resume_hide_credentials(const struct resume *resume, const struct job *job,
                              const char *bookmark) {
    struct keyring *keyring = keyring_new(job, resume->headers, resume->options->http.user);
    char *hidden = keyring_hide(keyring, bookmark);
    keyring_free(keyring);
    return hidden;
}

static void recall_next_page(const struct resume *resume, struct job *job, const char *hidden) {
    struct keyring *keyring = keyring_new(job, resume->headers, resume->options->http.user);
    g_autoptr(GError) error = NULL;
    job->next_page = keyring_restore(keyring, hidden, &error);
    keyring_free(keyring);
    if (error) {
        /* It is recorded again as it was, for a run that has the credential. */
        job->next_page = g_strdup(hidden);
        job_reject(job, "%s", error->message);
    }
}

static void prepare(const struct resume *resume, struct job *job,
                    const struct journal_entry *entry) {
    job->history.was_done = entry->state == JOURNAL_DONE || entry->was_done;
    job->history.was_invalid = entry->state == JOURNAL_INVALID;
    if (job->kind != JOB_URL) {
        return;
    }
    if (entry->next_page && (!job->save || has_draft(job, entry->saved))) {
        recall_next_page(resume, job, entry->next_page);
        job->history.pages = entry->pages;
        job->history.saved = entry->saved;
    } else if (job->save && (entry->next_page || entry->state == JOURNAL_PENDING)) {
        job->history.printed = entry->pages;
    }
    if (entry->conditions && job->save && !pages_are_followed(&resume->options->pages) &&
        g_file_test(job->save, G_FILE_TEST_IS_REGULAR)) {
        job->conditions = g_strsplit(entry->conditions, "\n", -1);
    }
}

/* Only their order would say which is which, and the list may be reordered. */
static bool refuse_twin(const struct resume *resume, struct job *job,
                        enum journal_likeness likeness, bool has_started, GError **error) {
    static const char cause[] =
        "--journal cannot tell this job from another that differs only in what looks like a "
        "credential, which it does not store; give each an id, or end each URL with its own #label";
    if (likeness == JOURNAL_TWIN && !has_started) {
        return error_set(error, ERROR_USAGE, "%s:%" PRId64 ": %s", job->source, job->line, cause);
    }
    journal_add_twin(resume->journal, job);
    job_reject(job, "%s", cause);
    return true;
}

bool resume_review(struct resume *resume, struct job *job, bool has_started, struct review *out,
                   GError **error) {
    *out = (struct review){.plan = PLAN_RUN};
    struct journal_entry entry;
    if (!resume->journal) {
        return true;
    }
    identity_assign(resume->identity, job);
    if (!journal_find(resume->journal, job, &entry, error)) {
        return false;
    }
    if (entry.likeness == JOURNAL_DISTINCT || job->kind == JOB_INVALID) {
        *out = review_entry(resume, job, &entry);
    } else if (!refuse_twin(resume, job, entry.likeness, has_started, error)) {
        return false;
    }
    if (out->plan != PLAN_SKIP) {
        prepare(resume, job, &entry);
    }
    return true;
}

int resume_give_way(struct log *log, GError **error) {
    log_error(log, "%s", (*error)->message);
    g_clear_error(error);
    return EXIT_LATER;
}
