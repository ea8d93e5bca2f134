#include "output/watch/metrics.h"

#include "output/watch/exposition.h"

#include <string.h>

struct announced {
    char *origin;
    char *resource;
    struct events_quota quota;
    usec time;
};

struct metrics {
    const char *id;
    struct exposition_histogram latency;
    int64_t pauses;
    bool store_is_down;
    GHashTable *open_breakers; /**< Sets of keys. */
    GHashTable *half_open_breakers;
    size_t quota_count;
    struct announced quotas[METRICS_QUOTAS_MAX];
};

struct metrics *metrics_new(const char *id) {
    struct metrics *metrics = g_new0(struct metrics, 1);
    metrics->id = id;
    metrics->open_breakers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    metrics->half_open_breakers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return metrics;
}

static void forget(struct announced *announced) {
    g_free(announced->origin);
    g_free(announced->resource);
}

void metrics_free(struct metrics *metrics) {
    for (size_t i = 0; i < metrics->quota_count; i++) {
        forget(&metrics->quotas[i]);
    }
    g_hash_table_unref(metrics->open_breakers);
    g_hash_table_unref(metrics->half_open_breakers);
    g_free(metrics);
}

static struct announced *place_for(struct metrics *metrics, const char *origin,
                                   const char *resource) {
    struct announced *stalest = metrics->quotas;
    for (struct announced *at = stalest; at < metrics->quotas + metrics->quota_count; at++) {
        if (strcmp(at->origin, origin) == 0 && strcmp(at->resource, resource) == 0) {
            return at;
        }
        stalest = at->time < stalest->time ? at : stalest;
    }
    return metrics->quota_count < METRICS_QUOTAS_MAX ? &metrics->quotas[metrics->quota_count++]
                                                     : stalest;
}

static void note_quota(struct metrics *metrics, const struct events_item *item) {
    /* Names that differ only in stray bytes must not become two samples with the same labels. */
    char *origin = g_utf8_make_valid(item->origin ? item->origin : "", -1);
    char *resource = g_utf8_make_valid(item->resource ? item->resource : "", -1);
    struct announced *place = place_for(metrics, origin, resource);
    forget(place);
    *place = (struct announced){origin, resource, *item->quota, item->time};
}

static void set_member(GHashTable *set, const char *key, bool is_member) {
    if (is_member) {
        g_hash_table_add(set, g_strdup(key));
    } else {
        g_hash_table_remove(set, key);
    }
}

void metrics_note(struct metrics *metrics, const struct events_item *item) {
    const enum events_kind kind = item->kind;
    if (kind == EVENTS_LIMITED) {
        metrics->pauses++;
    } else if (kind == EVENTS_QUOTA && item->quota->period == 0 && item->quota->limit != 0) {
        note_quota(metrics, item);
    } else if (kind == EVENTS_STORE_DOWN || kind == EVENTS_STORE_UP) {
        metrics->store_is_down = kind == EVENTS_STORE_DOWN;
    } else if (kind >= EVENTS_BREAKER_OPEN && kind <= EVENTS_BREAKER_CLOSED) {
        const char *key = item->key ? item->key : "";
        set_member(metrics->open_breakers, key, kind == EVENTS_BREAKER_OPEN);
        set_member(metrics->half_open_breakers, key, kind == EVENTS_BREAKER_HALF_OPEN);
    }
}

void metrics_note_attempt(struct metrics *metrics, usec duration) {
    exposition_observe(&metrics->latency, duration);
}

static void write_counter(struct exposition *out, const char *name, const char *help,
                          double value) {
    exposition_counter(out, name, help);
    exposition_sample(out, value, NULL);
}

static void write_gauge(struct exposition *out, const char *name, const char *help, double value) {
    exposition_gauge(out, name, help);
    exposition_sample(out, value, NULL);
}

static void write_counts(struct exposition *out, const struct stats_counts *counts) {
    write_counter(out, "jobs_read_total", "Jobs read.", (double)counts->read);
    exposition_counter(out, "jobs_total", "Jobs that have ended, by status.");
    for (enum job_status status = STATUS_OK; status < STATUS_COUNT; status++) {
        exposition_sample(out, (double)counts->results[status], "status",
                          outcome_status_name(status), NULL);
    }
    exposition_sample(out, (double)counts->skipped, "status", "skipped", NULL);
    exposition_counter(out, "errors_total", "Jobs that did not succeed, by class of error.");
    for (enum failure_class failure = FAILURE_NONE + 1; failure < FAILURE_CLASS_COUNT; failure++) {
        exposition_sample(out, (double)counts->errors[failure], "class",
                          outcome_failure_name(failure), NULL);
    }
    write_counter(out, "retries_total", "Attempts that followed a transient failure.",
                  (double)counts->retries);
    write_counter(out, "throttled_total", "Attempts that were told to slow down.",
                  (double)counts->throttled);
    write_counter(out, "limit_waits_total", "Times that a limit kept all work from starting.",
                  (double)counts->limit_waits);
    write_counter(out, "limit_wait_seconds_total", "How long those waits lasted.",
                  (double)counts->waited / (double)USEC_SECOND);
}

static void write_quota(struct exposition *out, const struct announced *announced, double value) {
    exposition_sample(out, value, "origin", announced->origin, "resource", announced->resource,
                      "unit", cost_unit_name(announced->quota.unit), NULL);
}

static void write_quotas(struct exposition *out, const struct metrics *metrics) {
    const struct announced *const end = metrics->quotas + metrics->quota_count;
    exposition_gauge(out, "quota_remaining", "What was last left of an announced quota.");
    for (const struct announced *at = metrics->quotas; at < end; at++) {
        write_quota(out, at, cost_units(at->quota.remaining));
    }
    exposition_gauge(out, "quota_limit", "The size of an announced quota.");
    for (const struct announced *at = metrics->quotas; at < end; at++) {
        if (at->quota.limit > 0) {
            write_quota(out, at, cost_units(at->quota.limit));
        }
    }
    exposition_gauge(out, "quota_reset_timestamp_seconds", "When an announced quota is back.");
    for (const struct announced *at = metrics->quotas; at < end; at++) {
        write_quota(out, at, (double)(at->time + at->quota.reset_in) / (double)USEC_SECOND);
    }
}

void metrics_write(const struct metrics *metrics, const struct stats_counts *counts,
                   const struct stats_gauges *gauges, GString *text) {
    struct exposition out = {.text = text, .id = metrics->id};
    write_gauge(&out, "jobs_queued", "Jobs that wait to start.", (double)gauges->queued);
    write_gauge(&out, "jobs_running", "Jobs in flight.", (double)gauges->running);
    write_gauge(&out, "oldest_queued_seconds", "The age of the oldest job that waits.",
                (double)gauges->oldest_queued / (double)USEC_SECOND);
    write_counts(&out, counts);
    write_counter(&out, "pauses_total", "Pauses of one key or origin.", (double)metrics->pauses);
    write_quotas(&out, metrics);
    exposition_gauge(&out, "breakers", "Keys whose breaker is not closed, by state.");
    exposition_sample(&out, g_hash_table_size(metrics->open_breakers), "state", "open", NULL);
    exposition_sample(&out, g_hash_table_size(metrics->half_open_breakers), "state", "half_open",
                      NULL);
    write_gauge(&out, "store_up", "Whether the store answers.", !metrics->store_is_down);
    exposition_histogram(&out, "attempt_duration_seconds", "How long attempts took.",
                         &metrics->latency);
}
