#include "output/watch/events.h"

#include "base/redact.h"
#include "output/member.h"

#include <string.h>

static const char *const names[EVENTS_KIND_COUNT] = {
    [EVENTS_QUEUED] = "request:queued",
    [EVENTS_STARTED] = "request:started",
    [EVENTS_COMPLETED] = "request:completed",
    [EVENTS_FAILED] = "request:failed",
    [EVENTS_REQUEUED] = "request:requeued",
    [EVENTS_EXPIRED] = "request:expired",
    [EVENTS_LIMITED] = "rate:limited",
    [EVENTS_QUOTA] = "quota:updated",
    [EVENTS_BREAKER_OPEN] = "breaker:open",
    [EVENTS_BREAKER_HALF_OPEN] = "breaker:half-open",
    [EVENTS_BREAKER_CLOSED] = "breaker:closed",
    [EVENTS_STORE_DOWN] = "store:down",
    [EVENTS_STORE_UP] = "store:up",
    [EVENTS_ERROR] = "error",
};

enum events_kind events_kind_named(const char *name) {
    enum events_kind kind = EVENTS_QUEUED;
    while (kind < EVENTS_KIND_COUNT && strcmp(name, names[kind]) != 0) {
        kind++;
    }
    return kind;
}

static void add_text(GString *out, const char *name, const char *text) {
    if (text && *text) {
        member_string(out, name, text);
    }
}

static void add_message(GString *out, const char *message) {
    g_autofree char *redacted = message ? redact_text(message) : NULL;
    add_text(out, "message", redacted);
}

static void add_amount(GString *out, const char *name, amount quantity) {
    member_name(out, name);
    g_string_append_printf(out, "%.15g", cost_units(quantity));
}

static void add_quota(GString *out, const struct events_quota *quota, usec now) {
    member_string(out, "from", quota->from);
    if (quota->limit > 0) {
        add_amount(out, "limit", quota->limit);
    }
    if (quota->unit != UNIT_REQUESTS) {
        member_string(out, "unit", cost_unit_name(quota->unit));
    }
    if (quota->period > 0) {
        member_name(out, "period_ms");
        g_string_append_printf(out, "%.15g", (double)quota->period / (double)USEC_MS);
        member_string(out, "algorithm", quota->algorithm);
        member_verbatim(out, "per_key", quota->is_per_key ? "true" : "false");
    } else if (quota->limit != 0) {
        add_amount(out, "remaining", quota->remaining);
        member_count(out, "reset_ms", usec_to_ms(now + quota->reset_in));
    }
    if (quota->pace > 0) {
        member_name(out, "pace_per_s");
        g_string_append_printf(out, "%.4g", quota->pace);
    }
}

static void add_outcome(GString *out, const struct events_item *item) {
    const struct outcome *outcome = item->outcome;
    if (outcome->http_status != 0) {
        member_count(out, "http_status", outcome->http_status);
    }
    if (outcome->exited) {
        member_count(out, "exit_code", outcome->exit_code);
    }
    /* The attempt of a job that expired was reported when the job was requeued. */
    if (item->attempt > 0 && item->kind != EVENTS_EXPIRED) {
        member_count(out, "duration_ms", usec_to_ms(outcome->duration));
    }
    if (outcome->failure != FAILURE_NONE) {
        member_name(out, "error");
        g_string_append_c(out, '{');
        member_string(out, "class", outcome_failure_name(outcome->failure));
        add_message(out, outcome->message ? outcome->message : item->job->problem);
        g_string_append_c(out, '}');
    }
}

static void add_job(GString *out, const struct events_item *item) {
    const struct job *job = item->job;
    member_count(out, "seq", job->seq);
    member_verbatim(out, "id", job->id);
    add_text(out, "status", item->status);
    if (item->kind == EVENTS_QUEUED || item->status) {
        member_target(out, job);
    }
    if (item->attempt > 0) {
        member_count(out, "attempt", item->attempt);
    }
    if (item->kind == EVENTS_STARTED && job->cost.requests != AMOUNT_ONE) {
        add_amount(out, "cost", job->cost.requests);
    }
    if (item->outcome) {
        add_outcome(out, item);
    }
    member_verbatim(out, "meta", job->meta);
}

void events_format(GString *out, const struct events_item *item) {
    g_string_append_c(out, '{');
    member_string(out, "event", names[item->kind]);
    member_count(out, "time_ms", item->time / USEC_MS);
    if (item->job) {
        add_job(out, item);
    }
    add_text(out, "key", item->key);
    add_text(out, "origin", item->origin);
    add_text(out, "resource", item->resource);
    add_text(out, "reason", item->reason);
    if (item->wait > 0 || item->kind == EVENTS_STARTED || item->kind == EVENTS_REQUEUED) {
        member_count(out, "wait_ms", usec_to_ms(item->wait));
    }
    if (item->quota) {
        add_quota(out, item->quota, item->time);
    }
    add_message(out, item->message);
    member_count(out, "queued", item->queued);
    g_string_append(out, "}\n");
}
