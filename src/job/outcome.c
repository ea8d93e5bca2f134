#include "job/outcome.h"

void outcome_fail(struct outcome *outcome, enum failure_class failure, const char *format, ...) {
    va_list args;
    va_start(args, format);
    char *message = g_strdup_vprintf(format, args);
    va_end(args);
    g_free(outcome->message);
    outcome->message = message;
    outcome->failure = failure;
}

void outcome_clear(struct outcome *outcome) {
    g_free(outcome->message);
    g_free(outcome->content_type);
    capture_clear(&outcome->out);
    capture_clear(&outcome->err);
    *outcome = (struct outcome){0};
}

const char *outcome_failure_name(enum failure_class failure) {
    static const char *const names[FAILURE_CLASS_COUNT] = {
        [FAILURE_NONE] = "none",       [FAILURE_RATE_LIMIT] = "rate_limit",
        [FAILURE_AUTH] = "auth",       [FAILURE_CLIENT] = "client",
        [FAILURE_SERVER] = "server",   [FAILURE_NETWORK] = "network",
        [FAILURE_TIMEOUT] = "timeout", [FAILURE_EXIT] = "exit",
        [FAILURE_INPUT] = "input",     [FAILURE_DEADLINE] = "deadline",
    };
    return names[failure];
}

const char *outcome_status_name(enum job_status status) {
    static const char *const names[STATUS_COUNT] = {
        [STATUS_OK] = "ok",           [STATUS_FAILED] = "failed",   [STATUS_INVALID] = "invalid",
        [STATUS_EXPIRED] = "expired", [STATUS_UNKNOWN] = "unknown", [STATUS_NOT_RUN] = "not_run",
    };
    return names[status];
}
