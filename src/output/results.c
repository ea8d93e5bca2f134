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
    int64_t added;
    int64_t next_place;
    bool behind; /**< The printout at `next_place` may be waiting for the sink. */

    bool finishing;
    bool abandoned;
    bool was_backed_up;
    GError *error; /**< Of the holdback. */
    bool error_reported;
};

static const GError *failure(const struct results *results) {
    return results->error ? results->error : sink_error(results->sink);
}

static void release_due(struct results *results) {
    results->behind = false;
    for (int n = 0; !failure(results) && !holdback_empty(results->holdback); n++) {
        if (sink_full(results->sink) || n == RELEASE_MAX) {
            results->behind = true;
            if (!sink_full(results->sink)) {
                sink_wake(results->sink);
            }
            return;
        }
        struct printout *printout = NULL;
        if (!holdback_take(results->holdback, results->next_place, &printout, &results->error)) {
            sink_wake(results->sink);
            return;
        }
        if (printout) {
            printout_send(printout, results->sink);
        } else if (!results->finishing) {
            return;
        }
        results->next_place++;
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
    release_due(results);
    const bool relieved = results->was_backed_up && !is_backed_up(results);
    results->was_backed_up = is_backed_up(results);
    if (failure(results) && !results->error_reported) {
        results->error_reported = true;
        results->on_change(failure(results), results->data);
    } else if (relieved || (results->finishing && is_written(results))) {
        results->on_change(NULL, results->data);
    }
}

struct results *results_new(struct streams *streams, struct log *log,
                            const struct results_options *options, results_change_fn *on_change,
                            void *data, GError **error) {
    struct sink *sink = streams_open(streams, options->file ? options->file : "-", error);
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
                                .next_place = 1};
    sink_watch(sink, on_sink_turn, results);
    return results;
}

void results_free(struct results *results) {
    if (!results) {
        return;
    }
    sink_watch(results->sink, NULL, NULL);
    holdback_free(results->holdback);
    g_clear_error(&results->error);
    g_free(results);
}

/* Takes the printout. */
static bool submit(struct results *results, const struct job *job, struct printout *printout,
                   GError **error) {
    const int64_t place = results->options.keep_order ? job->seq : ++results->added;
    if (failure(results)) {
        printout_free(printout);
    } else if (place == results->next_place && !sink_full(results->sink)) {
        printout_send(printout, results->sink);
        results->next_place++;
    } else if (!holdback_put(results->holdback, place, printout, &results->error)) {
        sink_wake(results->sink);
    }
    release_due(results);
    results->was_backed_up |= is_backed_up(results);
    if (failure(results)) {
        g_propagate_error(error, g_error_copy(failure(results)));
        return false;
    }
    return true;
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

bool results_add(struct results *results, const struct result *result, GError **error) {
    const bool json = results->options.json;
    const bool ok =
        submit(results, result->job, json ? format_json(result) : format_plain(result), error);
    if (!json && result->outcome->err.size > 0) {
        pass_on_stderr(results, &result->outcome->err);
    }
    /* Jobs that are left over share one cause, and there may be a million of them. */
    if (result->status != STATUS_OK && result->status != STATUS_NOT_RUN) {
        g_autofree char *complaint = format_complaint(result);
        log_redacted(results->log, complaint);
    }
    return ok;
}

bool results_preview(struct results *results, const struct job *job, GError **error) {
    if (job->kind == JOB_INVALID) {
        struct outcome outcome = {.failure = FAILURE_INPUT};
        const struct result result = {.job = job, .status = STATUS_INVALID, .outcome = &outcome};
        return results_add(results, &result, error);
    }
    return submit(results, job, format_preview(job, results->options.method, results->options.json),
                  error);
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
