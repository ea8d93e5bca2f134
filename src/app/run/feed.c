#include "app/run/feed.h"

#include "app/run/pages.h"
#include "base/file.h"
#include "exec/auth.h"
#include "exec/curl/line.h"
#include "output/journal/identity.h"
#include "output/journal/tally.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define JOBS_AT_HAND 1000

/* Even under -q, since a row of data can look the same. */
static void on_totals(void *log, const char *source, int64_t line) {
    log_error(log,
              "%s:%" PRId64 ": passed over as a row of totals; if it is a job, move it to the top",
              source, line);
}

static struct input_options input_options_of(const struct options *options, struct log *log) {
    static const enum input_format formats[] = {
        [OPTIONS_FORMAT_AUTO] = INPUT_AUTO,         [OPTIONS_FORMAT_URLS] = INPUT_URLS,
        [OPTIONS_FORMAT_COMMANDS] = INPUT_COMMANDS, [OPTIONS_FORMAT_LINES] = INPUT_LINES,
        [OPTIONS_FORMAT_JSONL] = INPUT_JSONL,       [OPTIONS_FORMAT_CSV] = INPUT_CSV,
        [OPTIONS_FORMAT_TSV] = INPUT_TSV,
    };
    const struct options_input *input = &options->input;
    return (struct input_options){
        .files = input->files,
        .format = formats[input->format],
        .nul_separated = input->nul_separated,
        .encoding = input->encoding,
        .first_row = input->first_row == OPTIONS_FIRST_ROW_HEADER ? INPUT_FIRST_ROW_HEADER
                     : input->first_row == OPTIONS_FIRST_ROW_DATA ? INPUT_FIRST_ROW_DATA
                                                                  : INPUT_FIRST_ROW_UNSAID,
        .url = input->url,
        .command = input->command,
        .data = options->http.data,
        .data_json = options->http.data_json,
        .headers = options->http.headers,
        .key = options->limits.key,
        .per_host = options->limits.per_host,
        .priority = options->control.priority,
        .costs = options->limits.costs,
        .deadline = options->control.deadline,
        .shard = input->shard.index,
        .shards = input->shard.count,
        .save = options->output.save,
        .keeps_records = options->output.failed_file != NULL,
        .on_totals = on_totals,
        .totals_data = log,
    };
}

/* `path` is NULL if nothing is written, and "-" for stdout. */
static bool check_output(const struct input *input, const char *path, GError **error) {
    struct stat file;
    const bool is_stdout = path && strcmp(path, "-") == 0;
    if (path && (is_stdout ? fstat(STDOUT_FILENO, &file) : stat(path, &file)) == 0 &&
        input_reads_file(input, &file)) {
        return error_set(error, ERROR_USAGE, "%s is both an input and an output",
                         is_stdout ? "the file on stdout" : path);
    }
    return true;
}

bool feed_open(struct feed *feed, struct event_base *base, const struct options *options,
               struct log *log, void (*on_readable)(void *data), void *data, GError **error) {
    const struct input_options input = input_options_of(options, log);
    *feed = (struct feed){.options = options,
                          .per_host = input.per_host,
                          .input = input_new(base, &input, on_readable, data, error)};
    coverage_init(&feed->coverage, &options->limits);
    feed->units_checked_at = MIN(JOBS_AT_HAND, options->control.max_queue);
    if (!feed->input || !pages_check(&options->pages, error) ||
        !check_output(feed->input, options->output.file ? options->output.file : "-", error) ||
        !check_output(feed->input, options->watch.events_file, error) ||
        !check_output(feed->input, options->watch.metrics, error) ||
        !check_output(feed->input, options->output.stats_file, error) ||
        !check_output(feed->input, options->resume.journal, error)) {
        return false;
    }
    feed->paths = options->output.save ? tally_new() : NULL;
    const struct auth_options auth = {
        .hosts = options->http.auth_hosts,
        .user = options->http.user,
        .headers = options->http.headers,
        .quota_url = options->dynamic.quota_url,
        .url_origin = input_fixed_origin(feed->input),
    };
    feed->auth = auth_new(&auth, error);
    return feed->auth != NULL;
}

void feed_close(struct feed *feed) {
    coverage_clear(&feed->coverage);
    g_clear_pointer(&feed->paths, tally_free);
    g_clear_pointer(&feed->auth, auth_free);
    g_clear_pointer(&feed->input, input_free);
}

/* Once, before anything starts. */
static bool check_units(struct feed *feed, bool is_all_at_hand, GError **error) {
    const int64_t jobs = feed->coverage.jobs;
    if (feed->units_checked_at == 0 || jobs == 0 ||
        (jobs < feed->units_checked_at && !is_all_at_hand)) {
        return true;
    }
    feed->units_checked_at = 0;
    return coverage_check_units(&feed->coverage, error);
}

struct job *feed_next(struct feed *feed, GError **error) {
    struct job *job = NULL;
    const enum input_status status = feed->ended ? INPUT_END : input_next(feed->input, &job, error);
    if (job) {
        coverage_note(&feed->coverage, job);
    }
    if (status != INPUT_ERROR && !check_units(feed, !job, error)) {
        job_free(job);
        feed->ended = true;
        return NULL;
    }
    if (!job) {
        feed->ended = status != INPUT_WAIT;
        return NULL;
    }
    curl_line_place(job, feed->per_host);
    g_autoptr(GError) refusal = NULL;
    const enum auth_answer answer = auth_check(feed->auth, job, &refusal);
    if (answer == AUTH_AMBIGUOUS && !feed->started) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        job_free(job);
        feed->ended = true;
        return NULL;
    }
    if (answer != AUTH_ALLOWED) {
        job_reject(job, "%s", refusal->message);
    }
    return job;
}

static bool is_other_output(const struct options *options, const struct stat *file) {
    const char *journal = options->resume.journal;
    g_autofree char *journal_log = journal ? g_strconcat(journal, "-wal", NULL) : NULL;
    const char *const paths[] = {journal, journal_log, options->output.file,
                                 options->output.stats_file, options->watch.events_file};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        struct stat other;
        if (paths[i] && stat(paths[i], &other) == 0 && file_is_same(&other, file)) {
            return true;
        }
    }
    return false;
}

/* What the file is, if --save must not replace it. */
static const char *reason_to_keep(const struct feed *feed, const struct stat *file) {
    if (!S_ISREG(file->st_mode)) {
        return "not a regular file";
    }
    if (input_reads_file(feed->input, file)) {
        return "an input";
    }
    return is_other_output(feed->options, file) ? "another output of this run" : NULL;
}

bool feed_reserve_file(struct feed *feed, struct job *job, GError **error) {
    if (job->kind == JOB_INVALID || !job->save) {
        return true;
    }
    const int64_t claims = tally_add(feed->paths, identity_of_text(job->save), error);
    if (claims > 1) {
        job_reject(job,
                   "--save: %s is the file of another job; make the names differ, as with {hash}",
                   job->save);
    }
    return claims > 0;
}

bool feed_claim_file(struct feed *feed, struct job *job, GError **error) {
    if (!feed_reserve_file(feed, job, error)) {
        return false;
    }
    struct stat file;
    job->history.has_file = job->kind != JOB_INVALID && job->save && stat(job->save, &file) == 0;
    const char *reason = job->history.has_file ? reason_to_keep(feed, &file) : NULL;
    if (reason) {
        job_reject(job, "--save: %s is %s, so it is not replaced", job->save, reason);
    }
    return true;
}
