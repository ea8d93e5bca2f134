#include "app/run/delivery.h"

#include "app/exit_status.h"
#include "app/run/leftovers.h"
#include "app/run/lobby.h"
#include "app/watch/watch.h"
#include "base/file.h"
#include "job/template.h"

#include <inttypes.h>

static bool check_apart(const char *option, const char *path, const char *other, GError **error) {
    return !path || !other || !file_is_named_twice(path, other) ||
           error_set(error, ERROR_USAGE, "%s %s is also another output; give it a file of its own",
                     option, path);
}

bool delivery_claim(struct delivery *delivery, struct engine *engine, struct feed *feed,
                    bool *held_elsewhere, GError **error) {
    const struct options *options = engine->options;
    const char *journal = options->resume.journal;
    *delivery = (struct delivery){.engine = engine, .feed = feed};
    return !journal || (resume_open(&delivery->resume, options, input_common_headers(feed->input),
                                    held_elsewhere, error) &&
                        check_apart("--journal", journal, options->output.file, error) &&
                        check_apart("--journal", journal, options->output.failed_file, error) &&
                        check_apart("--journal", journal, options->output.stats_file, error) &&
                        check_apart("--journal", journal, options->watch.events_file, error) &&
                        check_apart("--journal", journal, options->watch.metrics, error));
}

/* The next flush vouches for the files that a killed run saved last, whichever they are. */
static void take_over_saved_files(struct journal *journal, const struct options *options,
                                  struct log *log) {
    struct template *save = template_new(options->output.save, TEMPLATE_PATH, true, NULL);
    g_autofree char *folder = g_path_get_dirname(template_prefix(save));
    template_free(save);
    if (!journal_rely_on_earlier_files(journal, folder)) {
        log_error(log,
                  "--journal %s: another program has opened it since its run was cut off; if that "
                  "was by a power cut, the files saved in the last second may be incomplete",
                  options->resume.journal);
    }
}

bool delivery_open(struct delivery *delivery, struct event_base *base, results_change_fn *on_change,
                   void *data, GError **error) {
    struct engine *engine = delivery->engine;
    const struct options *options = engine->options;
    const char *failed = options->output.failed_file;
    if (failed && !(delivery->leftovers = leftovers_new(options, error))) {
        return false;
    }
    if (delivery->resume.journal && options->output.save) {
        take_over_saved_files(delivery->resume.journal, options, engine->console.log);
    }
    const struct results_options output = {options->output.json, options->output.keep_order,
                                           options->output.file, options->http.method,
                                           delivery->resume.journal};
    delivery->results =
        results_new(engine->console.streams, engine->console.log, &output, on_change, data, error);
    if (!delivery->results) {
        return false;
    }
    delivery->lobby = lobby_new(delivery->feed, &delivery->resume);
    delivery->courses = courses_new(base, engine, &delivery->resume, delivery->results);
    return check_apart("--failed", failed, options->output.file, error);
}

void delivery_close(struct delivery *delivery) {
    g_clear_pointer(&delivery->courses, courses_free);
    g_clear_pointer(&delivery->lobby, lobby_free);
    g_clear_pointer(&delivery->results, results_free);
    g_clear_pointer(&delivery->leftovers, leftovers_free);
    resume_close(&delivery->resume);
}

static void leave_over(const struct delivery *delivery, const struct job *job) {
    if (delivery->leftovers) {
        leftovers_add(delivery->leftovers, job);
    }
}

void delivery_add(struct delivery *delivery, const struct result *result) {
    g_autoptr(GError) error = NULL;
    if (result->status != STATUS_OK || delivery->discards_results) {
        leave_over(delivery, result->job);
    }
    if (!delivery->discards_results && !courses_finish(delivery->courses, result, &error)) {
        engine_fail(delivery->engine, error);
    }
}

/* It counts as a result of this run, though not toward --halt, which it would set off for good. */
static bool restate(struct delivery *delivery, const struct job *job, const struct review *review,
                    GError **error) {
    struct outcome outcome = {0};
    outcome_fail(&outcome, review->failure, "%s", review->cause);
    const struct result result = {.job = job, .status = review->status, .outcome = &outcome};
    stats_count_result(delivery->engine->stats, &result);
    if (delivery->engine->watch) {
        watch_result(delivery->engine->watch, &result);
    }
    delivery->has_old_failures = true;
    leave_over(delivery, job);
    if (review->plan == PLAN_RECALL) {
        results_complain(delivery->results, &result);
    }
    const bool ok = review->plan == PLAN_RECALL ? results_skip(delivery->results, job, error)
                                                : courses_finish(delivery->courses, &result, error);
    outcome_clear(&outcome);
    return ok;
}

/* There may be no job, and no error. */
static void dispatch(struct engine *engine, struct job *job, GError **error) {
    if (*error) {
        engine_fail(engine, *error);
        g_clear_error(error);
    }
    if (job) {
        dispatcher_add(engine->dispatcher, job);
    }
}

void delivery_release(struct delivery *delivery) {
    struct engine *engine = delivery->engine;
    g_autoptr(GError) error = NULL;
    struct job *job = NULL;
    while ((job = lobby_leave(delivery->lobby, engine->stopped, &error)) || error) {
        dispatch(engine, job, &error);
    }
}

void delivery_admit(struct delivery *delivery, struct job *job) {
    struct engine *engine = delivery->engine;
    g_autoptr(GError) error = NULL;
    struct review review;
    stats_count_read(engine->stats);
    if (!resume_review(&delivery->resume, job, delivery->feed->started, &review, &error) ||
        (review.plan != PLAN_RUN && !feed_reserve_file(delivery->feed, job, &error)) ||
        (delivery->resume.journal && !results_replay(delivery->results, job, &error))) {
        engine_fail(engine, error);
        g_clear_error(&error);
        review.plan = PLAN_RUN; /* To be not_run, with the rest of the queue. */
    }
    if (review.plan == PLAN_RUN) {
        dispatch(engine, lobby_enter(delivery->lobby, job, &error), &error);
        return;
    }
    stats_count_skipped(engine->stats, review.plan == PLAN_SKIP);
    if (!(review.plan == PLAN_SKIP ? results_skip(delivery->results, job, &error)
                                   : restate(delivery, job, &review, &error))) {
        engine_fail(engine, error);
    }
    job_free(job);
}

usec delivery_commit(struct delivery *delivery) {
    const struct journal *journal = delivery->resume.journal;
    g_autoptr(GError) error = NULL;
    if (!results_commit(delivery->results, &error)) {
        engine_fail(delivery->engine, error);
    }
    return journal && !error ? journal_flush_at(journal) : USEC_NEVER;
}

bool delivery_flush(struct delivery *delivery) {
    const struct engine *engine = delivery->engine;
    g_autoptr(GError) error = NULL;
    /* What is still left in the journal now belongs to jobs that were taken out of the list. */
    if (delivery->resume.journal && !delivery->has_swept &&
        input_is_complete(delivery->feed->input) && !engine->stopped &&
        !results_replay(delivery->results, NULL, &error)) {
        engine_fail(delivery->engine, error);
    }
    delivery->has_swept = true;
    if (!delivery->discards_results) {
        results_begin(delivery->results);
    }
    return results_finish(delivery->results);
}

/* Add the jobs that an early stop left unread. Returns whether no part of a file is missing. */
static bool leave_over_rest(struct delivery *delivery, GError **error) {
    struct feed *feed = delivery->feed;
    while (!feed->ended) {
        const char *pipe = NULL;
        int64_t line = 0;
        if (input_pass_pipe(feed->input, &pipe, &line)) {
            log_error(delivery->engine->console.log,
                      "--failed lacks the rest of %s, which is not a file; the last line read was "
                      "line %" PRId64,
                      pipe, line);
            continue;
        }
        struct job *job = feed_next(feed, error);
        struct review review;
        if (job && resume_review(&delivery->resume, job, true, &review, error) &&
            review.plan != PLAN_SKIP) {
            leave_over(delivery, job);
        }
        job_free(job);
        if (*error) {
            return false;
        }
    }
    return input_is_complete(feed->input);
}

static bool publish_leftovers(struct delivery *delivery, GError **error) {
    struct log *log = delivery->engine->console.log;
    const char *path = delivery->engine->options->output.failed_file;
    g_autoptr(GError) unread = NULL;
    struct stat file;
    delivery->feed->started = true;
    const bool is_read = leave_over_rest(delivery, &unread);
    if (!is_read || leftovers_omitted(delivery->leftovers) > 0) {
        const bool is_input =
            stat(path, &file) == 0 && input_reads_file(delivery->feed->input, &file);
        log_error(log, "--failed %s %s, since %s%s%s", path,
                  is_input ? "is left as it was" : "is incomplete",
                  is_read ? "a record is too large or holds a NUL byte"
                          : "the input could not be read to its end",
                  unread ? ": " : "", unread ? unread->message : "");
        if (is_input) {
            return true;
        }
    }
    return leftovers_publish(delivery->leftovers, log, error);
}

void delivery_finish(struct delivery *delivery) {
    struct engine *engine = delivery->engine;
    struct journal *journal = delivery->resume.journal;
    g_autoptr(GError) unpublished = NULL;
    if (delivery->leftovers && engine->status != EXIT_USAGE &&
        !publish_leftovers(delivery, &unpublished)) {
        engine_fail(engine, unpublished);
    }
    g_autoptr(GError) error = NULL;
    if (!journal || delivery->discards_results) {
        return;
    }
    if (!results_commit(delivery->results, &error) || !journal_finish(journal, &error)) {
        engine_fail(engine, error);
    } else if (results_are_held(delivery->results) && engine->options->output.keep_order) {
        log_notice(engine->console.log,
                   "-k: results behind an unfinished job wait in the journal for the next run");
    }
}
