#include "output/stats.h"

#include "base/redact.h"
#include "output/busiest.h"
#include "output/histogram.h"
#include "output/sink.h"

#include <event2/event.h>
#include <math.h>

#define HTTP_STATUS_END 1000
#define KEYS_SHOWN 10

struct stats {
    struct sink *sink; /**< NULL if nothing is printed. */
    struct streams *streams;
    struct stats_options options;
    struct event *timer;
    stats_gauges_fn *read_gauges;
    void *data;
    usec started;

    struct stats_counts counts;
    struct busiest *keys;
    int64_t http_statuses[HTTP_STATUS_END];
    struct histogram latency; /**< One entry per attempt. */
};

static void set_count(json_t *object, const char *name, int64_t count) {
    json_object_set_new(object, name, json_integer(count));
}

static void set_real(json_t *object, const char *name, double value) {
    json_object_set_new(object, name, json_real(round(value * 1000) / 1000));
}

static void set_text(json_t *object, const char *name, const char *text) {
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    json_object_set_new(object, name, valid ? json_string(valid) : json_null());
}

static json_t *jobs_json(const struct stats *stats, const struct stats_gauges *gauges) {
    json_t *jobs = json_object();
    set_count(jobs, "read", stats->counts.read);
    for (enum job_status status = STATUS_OK; status < STATUS_COUNT; status++) {
        set_count(jobs, outcome_status_name(status), stats->counts.results[status]);
    }
    set_count(jobs, "skipped", stats->counts.skipped);
    set_count(jobs, "queued", gauges->queued);
    set_count(jobs, "running", gauges->running);
    return jobs;
}

static json_t *errors_json(const struct stats *stats) {
    json_t *errors = json_object();
    for (enum failure_class failure = FAILURE_NONE + 1; failure < FAILURE_CLASS_COUNT; failure++) {
        if (stats->counts.errors[failure] > 0) {
            set_count(errors, outcome_failure_name(failure), stats->counts.errors[failure]);
        }
    }
    return errors;
}

static json_t *http_statuses_json(const struct stats *stats) {
    json_t *statuses = json_object();
    for (int status = 1; status < HTTP_STATUS_END; status++) {
        if (stats->http_statuses[status] > 0) {
            g_autofree char *name = g_strdup_printf("%d", status);
            set_count(statuses, name, stats->http_statuses[status]);
        }
    }
    return statuses;
}

static json_t *latency_json(const struct histogram *latency) {
    json_t *object = json_object();
    set_count(object, "p50", usec_to_ms(histogram_percentile(latency, 50)));
    set_count(object, "p95", usec_to_ms(histogram_percentile(latency, 95)));
    set_count(object, "p99", usec_to_ms(histogram_percentile(latency, 99)));
    set_count(object, "max", usec_to_ms(latency->max));
    return object;
}

static json_t *keys_json(const struct stats *stats) {
    json_t *keys = json_array();
    g_autoptr(GPtrArray) top = busiest_top(stats->keys, KEYS_SHOWN);
    for (guint i = 0; i < top->len; i++) {
        const struct busy_key *entry = top->pdata[i];
        g_autofree char *shown = redact_key(entry->key, stats->options.key_template);
        json_t *object = json_object();
        set_text(object, "key", shown);
        set_count(object, "jobs", entry->jobs);
        set_count(object, "ok", entry->ok);
        if (entry->missed > 0) {
            json_object_set_new(object, "approximate", json_true());
        }
        json_array_append_new(keys, object);
    }
    return keys;
}

/* Takes the array. */
static void set_unless_empty(json_t *object, const char *name, json_t *array) {
    if (json_array_size(array) > 0) {
        json_object_set(object, name, array);
    }
    json_decref(array);
}

static json_t *stats_json(const struct stats *stats) {
    struct stats_gauges gauges = {0};
    stats->read_gauges(&gauges, stats->data);
    const usec elapsed = usec_now() - stats->started;
    const double seconds = (double)MAX(elapsed, 1) / (double)USEC_SECOND;
    const int64_t ran = stats->counts.results[STATUS_OK] + stats->counts.results[STATUS_FAILED] +
                        stats->counts.results[STATUS_UNKNOWN];

    json_t *root = json_object();
    json_object_set_new(root, "jobs", jobs_json(stats, &gauges));
    json_object_set_new(root, "input_complete", json_boolean(gauges.input_complete));
    set_count(root, "attempts", stats->latency.count);
    set_count(root, "retries", stats->counts.retries);
    set_count(root, "throttled", stats->counts.throttled);
    json_object_set_new(root, "errors", errors_json(stats));
    json_object_set_new(root, "http_status", http_statuses_json(stats));
    set_real(root, "elapsed_s", seconds);
    set_real(root, "rate_per_s", (double)ran / seconds);
    json_object_set_new(root, "latency_ms", latency_json(&stats->latency));
    set_count(root, "limit_waits", stats->counts.limit_waits);
    set_count(root, "waited_ms", usec_to_ms(stats->counts.waited));
    set_count(root, "queue_high_water", gauges.queue_high_water);
    set_count(root, "oldest_queued_ms", usec_to_ms(gauges.oldest_queued));
    set_text(root, "bottleneck", gauges.bottleneck);
    set_text(root, "stopped", gauges.stopped);
    set_unless_empty(root, "busiest_keys", keys_json(stats));
    set_unless_empty(root, "learned", gauges.learned);
    return root;
}

static int append_json(const char *text, size_t size, void *line) {
    g_string_append_len(line, text, (gssize)size);
    return 0;
}

static void print(const struct stats *stats, struct sink *sink) {
    json_t *root = stats_json(stats);
    g_autoptr(GString) line = g_string_new(NULL);
    json_dump_callback(root, append_json, line, JSON_COMPACT | JSON_REAL_PRECISION(15));
    json_decref(root);
    g_string_append_c(line, '\n');
    sink_write_line(sink, line->str, line->len);
}

/* A reader that is behind has no use for more snapshots. */
static void on_interval(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    const struct stats *stats = data;
    if (!sink_stalled(stats->sink)) {
        print(stats, stats->sink);
    }
}

struct stats *stats_new(struct event_base *base, struct streams *streams, struct log *log,
                        const struct stats_options *options, stats_gauges_fn *read_gauges,
                        void *data, GError **error) {
    struct sink *sink = NULL;
    if (options->file) {
        sink = streams_open(streams, options->file, error);
        if (!sink) {
            return NULL;
        }
    } else if (log_shows(log, LOG_LEVEL_NOTICE)) {
        sink = streams_stderr(streams);
    }
    struct stats *stats = g_new0(struct stats, 1);
    stats->sink = sink;
    stats->streams = streams;
    stats->options = *options;
    stats->read_gauges = read_gauges;
    stats->data = data;
    stats->started = usec_now();
    stats->keys = busiest_new();
    if (sink && options->interval > 0) {
        const struct timeval interval = usec_to_timeval(options->interval);
        stats->timer = event_new(base, -1, EV_PERSIST, on_interval, stats);
        event_add(stats->timer, &interval);
    }
    return stats;
}

void stats_free(struct stats *stats) {
    if (!stats) {
        return;
    }
    g_clear_pointer(&stats->timer, event_free);
    busiest_free(stats->keys);
    g_free(stats);
}

void stats_count_read(struct stats *stats) {
    stats->counts.read++;
}

void stats_count_skipped(struct stats *stats, int64_t jobs) {
    stats->counts.skipped += jobs;
}

void stats_count_attempt(struct stats *stats, int http_status, enum verdict verdict, usec duration,
                         bool is_retry) {
    histogram_add(&stats->latency, duration);
    stats->counts.retries += is_retry;
    stats->counts.throttled += verdict == VERDICT_THROTTLED;
    if (http_status > 0 && http_status < HTTP_STATUS_END) {
        stats->http_statuses[http_status]++;
    }
}

void stats_count_result(struct stats *stats, const struct result *result) {
    stats->counts.results[result->status]++;
    if (result->status != STATUS_OK) {
        stats->counts.errors[result->outcome->failure]++;
    }
    if (result->job->key) {
        busiest_count(stats->keys, result->job->key, result->status == STATUS_OK);
    }
}

void stats_count_wait(struct stats *stats, usec duration) {
    stats->counts.limit_waits++;
    stats->counts.waited += duration;
}

int64_t stats_results(const struct stats *stats, enum job_status status) {
    return stats->counts.results[status];
}

const struct stats_counts *stats_counts(const struct stats *stats) {
    return &stats->counts;
}

struct stats_gauges stats_gauges(const struct stats *stats) {
    struct stats_gauges gauges = {0};
    stats->read_gauges(&gauges, stats->data);
    g_clear_pointer(&gauges.learned, json_decref);
    return gauges;
}

void stats_print(const struct stats *stats) {
    print(stats, stats->sink ? stats->sink : streams_stderr(stats->streams));
}

bool stats_finish(struct stats *stats, GError **error) {
    g_clear_pointer(&stats->timer, event_free);
    if (!stats->sink) {
        return true;
    }
    print(stats, stats->sink);
    if (!stats->options.file) {
        return true;
    }
    sink_drain(stats->sink);
    const GError *failure = sink_error(stats->sink);
    if (g_error_matches(failure, ERROR_DOMAIN, ERROR_WRITE)) {
        g_propagate_error(error, g_error_copy(failure));
        return false;
    }
    return true;
}
