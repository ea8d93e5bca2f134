#include "app/watch/watch.h"

#include "app/lessons.h"
#include "app/watch/display.h"
#include "app/watch/hook.h"
#include "app/watch/pauses.h"
#include "base/file.h"
#include "base/redact.h"
#include "output/sink.h"
#include "output/watch/metrics.h"
#include "output/watch/publisher.h"

#include <string.h>

/* Each view is NULL while it is off. */
struct watch {
    struct watch_setup setup;
    usec unix_offset; /**< Fixed, so that the times of events never go back. */
    struct pauses *pauses;
    GString *line;

    struct sink *events;
    struct hook *hook;
    struct metrics *metrics;
    struct publisher *publisher;
    struct display *display;
};

/* The item's key and origin are still as the dispatcher has them. */
static void emit(struct watch *watch, struct events_item item) {
    const bool is_hooked = watch->hook && item.kind == EVENTS_LIMITED;
    if (!watch->events && !is_hooked && (!watch->metrics || item.job)) {
        return;
    }
    const struct options_limits *limits = &watch->setup.options->limits;
    const char *key = item.job ? item.job->key : item.key;
    g_autofree char *shown =
        key && *key ? redact_key(key, limits->per_host ? NULL : limits->key) : NULL;
    item.key = shown;
    item.origin = item.origin && strstr(item.origin, "://") ? item.origin : NULL;
    item.time = usec_now() + watch->unix_offset;
    item.queued = dispatcher_queued(watch->setup.dispatcher);
    if (watch->metrics) {
        metrics_note(watch->metrics, &item);
    }
    events_format(g_string_truncate(watch->line, 0), &item);
    if (watch->events) {
        sink_write_line(watch->events, watch->line->str, watch->line->len);
    }
    if (is_hooked) {
        hook_call(watch->hook, watch->line->str);
    }
}

/* EVENTS_KIND_COUNT if it is no event. */
static enum events_kind kind_of(struct watch *watch, const struct happening *happening) {
    static const enum events_kind breakers[] = {[BREAKER_CLOSED] = EVENTS_BREAKER_CLOSED,
                                                [BREAKER_OPEN] = EVENTS_BREAKER_OPEN,
                                                [BREAKER_HALF_OPEN] = EVENTS_BREAKER_HALF_OPEN};
    switch (happening->kind) {
    case HAPPENING_QUEUED:
        return EVENTS_QUEUED;
    case HAPPENING_STARTED:
        return EVENTS_STARTED;
    case HAPPENING_REQUEUED:
        return EVENTS_REQUEUED;
    case HAPPENING_HELD:
        return pauses_is_new(watch->pauses, happening, usec_now()) ? EVENTS_LIMITED
                                                                   : EVENTS_KIND_COUNT;
    case HAPPENING_BREAKER:
        return breakers[happening->breaker];
    case HAPPENING_ABANDONED:
        return EVENTS_ERROR;
    default:
        return EVENTS_KIND_COUNT;
    }
}

void watch_happening(struct watch *watch, const struct happening *happening) {
    if (watch->display) {
        display_happening(watch->display, happening);
    }
    if (watch->metrics && happening->kind == HAPPENING_ATTEMPTED) {
        metrics_note_attempt(watch->metrics, happening->outcome->duration);
    }
    const enum events_kind kind = kind_of(watch, happening);
    if (kind != EVENTS_KIND_COUNT) {
        emit(watch, (struct events_item){
                        .kind = kind,
                        .job = happening->job,
                        .attempt = happening->attempt,
                        .outcome = happening->outcome,
                        .key = happening->key,
                        .origin = happening->origin,
                        .resource = happening->resource,
                        .reason = kind == EVENTS_LIMITED ? hold_name(happening->hold) : NULL,
                        .wait = kind == EVENTS_BREAKER_CLOSED ? 0 : happening->time,
                        .message = happening->text,
                    });
    }
}

void watch_result(struct watch *watch, const struct result *result) {
    const enum job_status status = result->status;
    if (watch->display) {
        display_result(watch->display, result);
    }
    emit(watch, (struct events_item){
                    .kind = status == STATUS_OK        ? EVENTS_COMPLETED
                            : status == STATUS_EXPIRED ? EVENTS_EXPIRED
                                                       : EVENTS_FAILED,
                    .job = result->job,
                    .attempt = result->attempts,
                    .status = outcome_status_name(status),
                    .outcome = status == STATUS_NOT_RUN ? NULL : result->outcome,
                    .wait = result->waited,
                });
}

void watch_lesson(struct watch *watch, const struct lesson *lesson) {
    const struct summary *summary = &lesson->quota;
    if (summary->limit == 0 && lesson->pace == 0) {
        return;
    }
    if (watch->display) {
        display_lesson(watch->display, lesson);
    }
    const struct events_quota quota = {.from = lessons_source(lesson),
                                       .unit = summary->unit,
                                       .limit = summary->limit,
                                       .remaining = summary->remaining,
                                       .reset_in = summary->reset_at - summary->time,
                                       .pace = lesson->pace};
    emit(watch, (struct events_item){.kind = EVENTS_QUOTA,
                                     .origin = lesson->origin,
                                     .resource = lesson->resource,
                                     .quota = &quota});
}

void watch_store(struct watch *watch, const GError *error) {
    emit(watch, (struct events_item){.kind = error ? EVENTS_STORE_DOWN : EVENTS_STORE_UP,
                                     .message = error ? error->message : NULL});
}

void watch_error(struct watch *watch, const char *message) {
    emit(watch, (struct events_item){.kind = EVENTS_ERROR, .message = message});
}

static void tell_rule(struct watch *watch, const struct rule *rule, bool is_per_key,
                      const char *key) {
    const struct events_quota quota = {.from = "options",
                                       .unit = rule->unit,
                                       .limit = rule->count,
                                       .period = rule->period,
                                       .algorithm = rule_algorithm_name(rule->algorithm),
                                       .is_per_key = is_per_key};
    emit(watch, (struct events_item){.kind = EVENTS_QUOTA, .key = key, .quota = &quota});
}

static void tell_rules(struct watch *watch) {
    const struct options *options = watch->setup.options;
    const struct options_limits *limits = &options->limits;
    for (guint i = 0; i < limits->total_rates->len; i++) {
        tell_rule(watch, &g_array_index(limits->total_rates, struct rule, i), false, NULL);
    }
    for (guint i = 0; i < limits->rates->len; i++) {
        tell_rule(watch, &g_array_index(limits->rates, struct rule, i), options_are_keyed(options),
                  NULL);
    }
    for (guint i = 0; i < limits->rates_for->len; i++) {
        const struct options_key_rule *own =
            &g_array_index(limits->rates_for, struct options_key_rule, i);
        tell_rule(watch, &own->rule, true, own->key);
    }
}

static void write_metrics(GString *text, void *data) {
    const struct watch *watch = data;
    const struct stats_gauges gauges = stats_gauges(watch->setup.stats);
    metrics_write(watch->metrics, stats_counts(watch->setup.stats), &gauges, text);
}

static bool is_same_file(const char *one, const char *other) {
    if (g_file_test(one, G_FILE_TEST_EXISTS)) {
        return file_is_named_twice(one, other);
    }
    g_autofree char *first = g_canonicalize_filename(one, NULL);
    g_autofree char *second = g_canonicalize_filename(other, NULL);
    return strcmp(first, second) == 0;
}

/* Replacing a file would take with it whatever else is written there. */
static bool check_metrics_file(const struct options *options, GError **error) {
    const char *path = options->watch.metrics;
    const char *const others[] = {"/dev/stdout",
                                  "/dev/stderr",
                                  options->output.file,
                                  options->output.stats_file,
                                  options->output.failed_file,
                                  options->resume.journal,
                                  options->watch.events_file};
    for (size_t i = 0; i < G_N_ELEMENTS(others) && publisher_is_file(path); i++) {
        if (others[i] && is_same_file(path, others[i])) {
            return error_set(error, ERROR_USAGE, "--metrics %s: other output goes to that file",
                             path);
        }
    }
    return true;
}

static bool open_views(struct watch *watch, struct event_base *base, GError **error) {
    const struct options *options = watch->setup.options;
    const struct console *console = watch->setup.console;
    if (options->watch.metrics) {
        if (!check_metrics_file(options, error)) {
            return false;
        }
        watch->metrics = metrics_new(options->sharing.id);
        watch->publisher =
            publisher_new(base, options->watch.metrics, console->log, write_metrics, watch, error);
        if (!watch->publisher) {
            return false;
        }
    }
    if (options->watch.events_file) {
        watch->events = streams_open(console->streams, options->watch.events_file, error);
        if (!watch->events) {
            return false;
        }
        tell_rules(watch);
    }
    if (options->watch.on_limit) {
        watch->hook = hook_new(base, options->watch.on_limit, options->input.shell, console->log);
    }
    if (console_shows_progress(options)) {
        watch->display = display_new(base, &watch->setup, error);
        return watch->display != NULL;
    }
    return true;
}

bool watch_is_wanted(const struct options *options) {
    const struct options_watch *views = &options->watch;
    return views->events_file || views->on_limit || views->metrics ||
           console_shows_progress(options);
}

struct watch *watch_new(struct event_base *base, const struct watch_setup *setup, GError **error) {
    struct watch *watch = g_new(struct watch, 1);
    *watch = (struct watch){.setup = *setup,
                            .unix_offset = usec_unix() - usec_now(),
                            .pauses = pauses_new(),
                            .line = g_string_new(NULL)};
    if (!open_views(watch, base, error)) {
        g_clear_pointer(&watch, watch_free);
    }
    return watch;
}

void watch_free(struct watch *watch) {
    g_clear_pointer(&watch->display, display_free);
    g_clear_pointer(&watch->publisher, publisher_free);
    g_clear_pointer(&watch->metrics, metrics_free);
    g_clear_pointer(&watch->hook, hook_free);
    pauses_free(watch->pauses);
    g_string_free(watch->line, TRUE);
    g_free(watch);
}

const GError *watch_failure(const struct watch *watch) {
    return watch->events ? sink_error(watch->events) : NULL;
}

bool watch_wants_total(const struct watch *watch) {
    return watch->display && display_has_shown(watch->display);
}

bool watch_finish(struct watch *watch, GError **error) {
    return !watch->publisher || publisher_flush(watch->publisher, error);
}
