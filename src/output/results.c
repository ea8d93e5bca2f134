#include "output/results.h"

#include "output/format.h"
#include "output/holdback.h"

/* Places passed in one go, so that the end of a long hold-up does not stall the loop. */
#define RELEASE_MAX 512

struct results {
    struct results_options options;
    struct streams *streams;
    struct log *log;
    struct sink *sink;
    results_change_fn *on_change;
    void *data;

    /* A printout's place is its job's `seq` under -k, and else its number in order of arrival. */
    struct holdback *holdback;
    int64_t last_place;
    int64_t next_place;
    bool behind; /**< The printout at `next_place` may be waiting for the sink. */

    /* Under -k, what a job prints before its result waits here, under a number of its own. */
    struct holdback *pages;
    int64_t pages_held;
    GHashTable *page_numbers; /**< From a place to a GQueue of them. */

    bool to_file;     /**< With a journal: sending a printout is as good as writing it. */
    GArray *receipts; /**< Of the printouts in the sink. */

    bool finishing;
    bool abandoned;
    bool was_backed_up;
    GError *error; /**< Of the holdback. */
    bool error_reported;
};

static const GError *failure(const struct results *results) {
    return results->error ? results->error : sink_error(results->sink);
}

/* A journal learns what was written when the sink runs empty, so that has to happen. */
static bool must_wait(const struct results *results) {
    return sink_full(results->sink) || (results->options.journal && sink_blocked(results->sink));
}

static void send_on(struct results *results, struct printout *printout) {
    if (printout->receipt.first > 0) {
        g_array_append_val(results->receipts, printout->receipt);
    }
    printout_send(printout, results->sink);
}

static void confirm_written(struct results *results) {
    if (sink_delivered(results->sink)) {
        for (guint i = 0; i < results->receipts->len; i++) {
            journal_release(results->options.journal,
                            g_array_index(results->receipts, struct receipt, i));
        }
        g_array_set_size(results->receipts, 0);
    }
}

static GQueue *pages_at(const struct results *results, int64_t place) {
    return g_hash_table_lookup(results->page_numbers, GSIZE_TO_POINTER(place));
}

/* The next printout at `next_place`, if there is one, and whether it is the last there. */
static bool take_due(struct results *results, struct printout **out, bool *is_last) {
    GQueue *pages = pages_at(results, results->next_place);
    *is_last = !pages;
    if (!pages) {
        return holdback_take(results->holdback, results->next_place, out, &results->error);
    }
    const int64_t number = (int64_t)GPOINTER_TO_SIZE(g_queue_pop_head(pages));
    if (g_queue_is_empty(pages)) {
        g_hash_table_remove(results->page_numbers, GSIZE_TO_POINTER(results->next_place));
    }
    return holdback_take(results->pages, number, out, &results->error);
}

bool results_are_held(const struct results *results) {
    return !holdback_empty(results->holdback) || !holdback_empty(results->pages);
}

static void release_due(struct results *results) {
    results->behind = false;
    for (int n = 0; !failure(results) && results_are_held(results); n++) {
        if (must_wait(results) || n == RELEASE_MAX) {
            results->behind = true;
            if (!must_wait(results)) {
                sink_wake(results->sink);
            }
            return;
        }
        struct printout *printout = NULL;
        bool is_last = false;
        if (!take_due(results, &printout, &is_last)) {
            sink_wake(results->sink);
            return;
        }
        if (printout) {
            send_on(results, printout);
        } else if (!results->finishing || results->options.journal) {
            return;
        }
        results->next_place += is_last;
    }
}

static bool is_backed_up(const struct results *results) {
    return sink_stalled(results->sink) || (results->behind && holdback_spilled(results->holdback));
}

static bool is_written(const struct results *results) {
    return !results->behind && sink_idle(results->sink);
}

static void on_sink_turn(void *data) {
    struct results *results = data;
    const bool confirms = results->receipts->len > 0;
    confirm_written(results);
    release_due(results);
    const bool relieved = results->was_backed_up && !is_backed_up(results);
    results->was_backed_up = is_backed_up(results);
    if (failure(results) && !results->error_reported) {
        results->error_reported = true;
        results->on_change(failure(results), results->data);
    } else if (relieved || confirms || (results->finishing && is_written(results))) {
        results->on_change(NULL, results->data);
    }
}

static struct sink *open_sink(struct streams *streams, const struct results_options *options,
                              GError **error) {
    const char *path = options->file ? options->file : "-";
    const bool is_resumable =
        options->journal && !streams_find(streams, path) &&
        (g_file_test(path, G_FILE_TEST_IS_REGULAR) || !g_file_test(path, G_FILE_TEST_EXISTS));
    if (!is_resumable) {
        return streams_open_unemptied(streams, path, error);
    }
    const int fd = journal_open_output(options->journal, path, error);
    return fd < 0 ? NULL : streams_adopt(streams, fd, path);
}

static void free_queue(void *queue) {
    g_queue_free(queue);
}

struct results *results_new(struct streams *streams, struct log *log,
                            const struct results_options *options, results_change_fn *on_change,
                            void *data, GError **error) {
    struct sink *sink = open_sink(streams, options, error);
    if (!sink) {
        return NULL;
    }
    struct results *results = g_new(struct results, 1);
    *results = (struct results){.options = *options,
                                .streams = streams,
                                .log = log,
                                .sink = sink,
                                .on_change = on_change,
                                .data = data,
                                .holdback = holdback_new(),
                                .pages = holdback_new(),
                                .page_numbers = g_hash_table_new_full(NULL, NULL, NULL, free_queue),
                                .to_file = options->journal && sink_is_file(sink),
                                .receipts = g_array_new(false, false, sizeof(struct receipt)),
                                .next_place = 1};
    sink_watch(sink, on_sink_turn, results);
    if (results->to_file) {
        journal_rely_on_stream(options->journal, sink_fd(sink), sink_name(sink));
    }
    return results;
}

void results_free(struct results *results) {
    if (!results) {
        return;
    }
    sink_watch(results->sink, NULL, NULL);
    holdback_free(results->holdback);
    holdback_free(results->pages);
    g_hash_table_unref(results->page_numbers);
    g_array_unref(results->receipts);
    g_clear_error(&results->error);
    g_free(results);
}

static bool check(const struct results *results, GError **error) {
    if (failure(results)) {
        g_propagate_error(error, g_error_copy(failure(results)));
    }
    return !failure(results);
}

static bool hold(struct results *results, int64_t place, struct printout *printout, bool is_last) {
    if (is_last) {
        return holdback_put(results->holdback, place, printout, &results->error);
    }
    if (!pages_at(results, place)) {
        g_hash_table_insert(results->page_numbers, GSIZE_TO_POINTER(place), g_queue_new());
    }
    g_queue_push_tail(pages_at(results, place), GSIZE_TO_POINTER(++results->pages_held));
    return holdback_put(results->pages, results->pages_held, printout, &results->error);
}

static int64_t place_of(struct results *results, const struct job *job) {
    if (!results->options.keep_order || !job) {
        return ++results->last_place;
    }
    results->last_place = MAX(results->last_place, job->seq);
    return job->seq;
}

void results_begin(struct results *results) {
    sink_empty_file(results->sink);
}

/* Takes the printout. `job` is NULL for one that goes after all others. */
static bool submit(struct results *results, const struct job *job, struct printout *printout,
                   bool ends_job, GError **error) {
    results_begin(results);
    const int64_t place = place_of(results, job);
    const bool is_last = ends_job || !job || !results->options.keep_order;
    if (results->to_file && sink_full(results->sink)) {
        sink_drain(results->sink);
    }
    const bool is_due =
        place == results->next_place && !must_wait(results) && !pages_at(results, place);
    if (results->options.journal && !(is_due && results->to_file) && !failure(results)) {
        journal_hold(results->options.journal, job, printout);
    }
    if (failure(results)) {
        printout_free(printout);
    } else if (is_due) {
        send_on(results, printout);
        results->next_place += is_last;
    } else if (!hold(results, place, printout, is_last)) {
        sink_wake(results->sink);
    }
    release_due(results);
    /* Beside a process a write is cheap, and it shows a closed pipe before the next one starts. */
    if (job && job->kind != JOB_URL) {
        sink_flush(results->sink);
    }
    results->was_backed_up |= is_backed_up(results);
    return check(results, error);
}

/* A command's stderr is captured without --json only to be searched, and is still the user's. */
static void pass_on_stderr(struct results *results, struct capture *capture) {
    struct part *part = part_new(PART_RAW, capture, 0);
    g_autoptr(GString) slice = g_string_new(NULL);
    while (!part_done(part) && part_step(part, g_string_truncate(slice, 0), NULL)) {
        sink_write(streams_stderr(results->streams), slice->str, slice->len);
    }
    part_free(part);
}

void results_complain(struct results *results, const struct result *result) {
    g_autofree char *complaint = format_complaint(result);
    log_redacted(results->log, complaint);
}

bool results_add(struct results *results, const struct result *result, GError **error) {
    const bool json = results->options.json;
    const bool ok = submit(results, result->job, json ? format_json(result) : format_plain(result),
                           true, error);
    if (!json && result->outcome->err.size > 0) {
        pass_on_stderr(results, &result->outcome->err);
    }
    /* Jobs that are left over share one cause, and there may be a million of them. */
    if (result->status != STATUS_OK && result->status != STATUS_NOT_RUN) {
        results_complain(results, result);
    }
    return ok;
}

bool results_add_page(struct results *results, const struct result *page, GError **error) {
    return submit(results, page->job,
                  results->options.json ? format_json(page) : format_plain(page), false, error);
}

bool results_skip(struct results *results, const struct job *job, GError **error) {
    return !results->options.keep_order || submit(results, job, printout_new(), true, error);
}

bool results_replay(struct results *results, const struct job *job, GError **error) {
    struct printout *printout = NULL;
    while ((printout = journal_take_held(results->options.journal, job))) {
        if (!submit(results, job, printout, false, error)) {
            return false;
        }
    }
    return true;
}

static bool catch_up(struct results *results, GError **error) {
    if (results->to_file) {
        sink_drain(results->sink);
    }
    confirm_written(results);
    return check(results, error);
}

bool results_commit(struct results *results, GError **error) {
    struct journal *journal = results->options.journal;
    return !journal || (catch_up(results, error) && journal_commit(journal, error));
}

bool results_flush(struct results *results, GError **error) {
    return catch_up(results, error) && journal_flush(results->options.journal, error);
}

bool results_preview(struct results *results, const struct job *job, GError **error) {
    if (job->kind == JOB_INVALID) {
        struct outcome outcome = {.failure = FAILURE_INPUT};
        const struct result result = {.job = job, .status = STATUS_INVALID, .outcome = &outcome};
        return results_add(results, &result, error);
    }
    return submit(results, job, format_preview(job, results->options.method, results->options.json),
                  true, error);
}

bool results_backed_up(struct results *results) {
    results->was_backed_up |= is_backed_up(results);
    return is_backed_up(results);
}

static void drain(struct results *results) {
    do {
        release_due(results);
        sink_drain(results->sink);
    } while (results->behind);
}

bool results_finish(struct results *results) {
    results->finishing = true;
    if (results->abandoned) {
        drain(results);
    } else {
        release_due(results);
    }
    return is_written(results);
}

void results_abandon(struct results *results) {
    results->abandoned = true;
    streams_lose_patience(results->streams);
    drain(results);
    sink_wake(results->sink);
}
