#include "app/run/dry_run.h"

#include "app/console.h"
#include "app/declared.h"
#include "app/dispatch/dispatcher.h"
#include "app/run/feed.h"
#include "app/run/lobby.h"
#include "base/duration.h"
#include "limit/forecast.h"
#include "output/results.h"

#include <inttypes.h>

struct rehearsal {
    struct book_terms terms;
    struct forecast total;
    GHashTable *keys; /* To struct forecast. */
    usec began_at;
    usec last_start;
    int64_t valid;
    int64_t invalid;
    struct resume resume;
    struct lobby *lobby;
    int64_t settled; /* By the journal. */
};

static void free_forecast(void *forecast) {
    forecast_clear(forecast);
    g_free(forecast);
}

static void count_job(struct rehearsal *rehearsal, struct job *job) {
    const char *key = job->key ? job->key : "";
    const struct terms terms = book_terms_for(&rehearsal->terms, key);
    dispatcher_check_cost(job, terms);
    dispatcher_check_cost(job, rehearsal->terms.total);
    if (job->kind == JOB_INVALID) {
        rehearsal->invalid++;
        return;
    }
    struct forecast *own = g_hash_table_lookup(rehearsal->keys, key);
    if (!own) {
        own = g_new(struct forecast, 1);
        forecast_init(own, &terms, rehearsal->began_at);
        g_hash_table_insert(rehearsal->keys, g_strdup(key), own);
    }
    rehearsal->valid++;
    const usec by_key = forecast_add(own, &job->cost);
    const usec by_total = forecast_add(&rehearsal->total, &job->cost);
    rehearsal->last_start = MAX(rehearsal->last_start, MAX(by_key, by_total));
}

static void tell_duration(const struct rehearsal *rehearsal, struct log *log) {
    const struct book_terms *terms = &rehearsal->terms;
    g_autoptr(GString) text = g_string_new("");
    g_string_printf(text, "%" PRId64 " job%s to run", rehearsal->valid,
                    rehearsal->valid == 1 ? "" : "s");
    if (rehearsal->invalid > 0) {
        g_string_append_printf(text, " and %" PRId64 " invalid", rehearsal->invalid);
    }
    if (rehearsal->settled > 0) {
        g_string_append_printf(text, ", besides %" PRId64 " that the journal settles",
                               rehearsal->settled);
    }
    if (terms->key.rule_count == 0 && terms->total.rule_count == 0 && !terms->rules_for) {
        log_notice(log, "%s; with no --rate, the duration is up to the server", text->str);
    } else {
        log_notice(log, "%s; expected duration %s, from a full quota to the last start", text->str,
                   duration_format(rehearsal->last_start - rehearsal->began_at).text);
    }
}

/* The loop below looks again after every event. */
static void on_readable(void *data G_GNUC_UNUSED) {
}

static void on_results_changed(const GError *error G_GNUC_UNUSED, void *data G_GNUC_UNUSED) {
}

/* Takes the job. Returns it if it is to run, and need not wait in the lobby. */
static struct job *admit(struct rehearsal *rehearsal, struct feed *feed, struct job *job,
                         GError **error) {
    struct review review;
    if (resume_review(&rehearsal->resume, job, false, &review, error)) {
        if (review.plan == PLAN_RUN) {
            return lobby_enter(rehearsal->lobby, job, error);
        }
        rehearsal->settled++;
        feed_reserve_file(feed, job, error);
    }
    job_free(job);
    return NULL;
}

/* Takes the job, if there is one. */
static void preview(struct rehearsal *rehearsal, struct results *results, struct job *job,
                    GError **error) {
    if (job && !*error) {
        count_job(rehearsal, job);
        results_preview(results, job, error);
    }
    job_free(job);
}

/* It is only read: none is created, and nothing is committed. */
static bool consult_journal(struct rehearsal *rehearsal, const struct options *options,
                            const struct feed *feed, bool *held_elsewhere, GError **error) {
    const char *path = options->resume.journal;
    return !path || !g_file_test(path, G_FILE_TEST_EXISTS) ||
           resume_open(&rehearsal->resume, options, input_common_headers(feed->input),
                       held_elsewhere, error);
}

static bool preview_jobs(struct rehearsal *rehearsal, struct event_base *base, struct feed *feed,
                         struct results *results, GError **error) {
    rehearsal->lobby = lobby_new(feed, &rehearsal->resume);
    while (!feed->ended && !*error) {
        struct job *job = results_backed_up(results) ? NULL : feed_next(feed, error);
        if (job) {
            preview(rehearsal, results, admit(rehearsal, feed, job, error), error);
        } else if (!feed->ended) {
            event_base_loop(base, EVLOOP_ONCE);
        }
        while (!*error && (job = lobby_leave(rehearsal->lobby, false, error))) {
            preview(rehearsal, results, job, error);
        }
    }
    g_clear_pointer(&rehearsal->lobby, lobby_free);
    return !*error;
}

int dry_run(struct event_base *base, const struct options *options, GError **error) {
    struct console console = console_open(base, options);
    struct rehearsal rehearsal = {
        .terms = declared_terms(options),
        .keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_forecast),
        .began_at = usec_unix(),
    };
    rehearsal.last_start = rehearsal.began_at;
    forecast_init(&rehearsal.total, &rehearsal.terms.total, rehearsal.began_at);

    /* A rehearsal must not empty the file that the real run wrote, so -o is left alone. */
    const struct results_options output = {.json = options->output.json,
                                           .method = options->http.method};
    struct feed feed;
    bool held_elsewhere = false;
    struct results *results =
        feed_open(&feed, base, options, console.log, on_readable, NULL, error) &&
                consult_journal(&rehearsal, options, &feed, &held_elsewhere, error)
            ? results_new(console.streams, console.log, &output, on_results_changed, NULL, error)
            : NULL;
    if (results && preview_jobs(&rehearsal, base, &feed, results, error)) {
        while (!results_finish(results)) {
            event_base_loop(base, EVLOOP_ONCE);
        }
        tell_duration(&rehearsal, console.log);
    }

    const int status = held_elsewhere          ? resume_give_way(console.log, error)
                       : rehearsal.invalid > 0 ? EXIT_JOB_FAILED
                                               : EXIT_DONE;
    resume_close(&rehearsal.resume);
    g_clear_pointer(&results, results_free);
    feed_close(&feed);
    forecast_clear(&rehearsal.total);
    g_hash_table_unref(rehearsal.keys);
    declared_clear(&rehearsal.terms);
    console_close(&console, error);
    return status;
}
