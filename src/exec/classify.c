#include "exec/classify.h"

#include "exec/refusal.h"

#include <string.h>
#include <sys/wait.h>

/* How much of each end of an output --throttle-match reads. */
#define MATCH_SPAN ((int64_t)256 * 1024)
/* How much of a failed reply's body its message quotes. */
#define EXCERPT_MAX 200

struct classifier {
    struct classify_options options;
    GRegex *throttle_match;
};

struct classifier *classifier_new(const struct classify_options *options, GError **error) {
    GRegex *regex = NULL;
    if (options->throttle_match) {
        g_autoptr(GError) cause = NULL;
        regex = g_regex_new(options->throttle_match, G_REGEX_RAW | G_REGEX_MULTILINE, 0, &cause);
        if (!regex) {
            error_set(error, ERROR_USAGE, "--throttle-match: %s", cause->message);
            return NULL;
        }
    }
    struct classifier *classifier = g_new(struct classifier, 1);
    *classifier = (struct classifier){.options = *options, .throttle_match = regex};
    return classifier;
}

void classifier_free(struct classifier *classifier) {
    g_clear_pointer(&classifier->throttle_match, g_regex_unref);
    g_free(classifier);
}

static bool is_listed(struct code_list list, int code) {
    for (size_t i = 0; i < list.count; i++) {
        if (list.codes[i] == code) {
            return true;
        }
    }
    return false;
}

static bool span_matches(const GRegex *regex, const struct capture *output, int64_t offset,
                         int64_t size) {
    g_autofree char *text = g_malloc0((size_t)size + 1);
    return capture_read(output, offset, text, (size_t)size, NULL) &&
           g_regex_match_full(regex, text, size, 0, 0, NULL, NULL);
}

static bool says_throttled(const struct classifier *classifier, const struct capture *output) {
    const GRegex *regex = classifier->throttle_match;
    if (!regex || output->size == 0) {
        return false;
    }
    if (output->size <= 2 * MATCH_SPAN) {
        return span_matches(regex, output, 0, output->size);
    }
    return span_matches(regex, output, 0, MATCH_SPAN) ||
           span_matches(regex, output, output->size - MATCH_SPAN, MATCH_SPAN);
}

bool classify_is_repeatable(const struct classifier *classifier, const struct job *job,
                            const char *method) {
    static const char *const idempotent[] = {"GET",     "HEAD",  "PUT", "DELETE",
                                             "OPTIONS", "TRACE", NULL};
    if (job->repeat != JOB_REPEAT_UNSAID) {
        return job->repeat == JOB_REPEAT_SAFE;
    }
    return classifier->options.idempotent || (method && g_strv_contains(idempotent, method));
}

/* A 304 is the answer that a conditional request hopes for. */
static bool is_success(int status) {
    return status / 100 == 2 || status == 304;
}

static bool may_pass(int status) {
    return status == 408 || (status / 100 == 5 && status != 501 && status != 505);
}

bool classify_may_refuse(const struct classifier *classifier, int status) {
    return refusal_possible(status) || is_listed(classifier->options.throttle_status, status) ||
           (classifier->throttle_match && !is_success(status));
}

static struct refusal find_refusal(const struct classifier *classifier,
                                   const struct outcome *outcome,
                                   const struct announcement *announcement) {
    const int status = outcome->http_status;
    char body[REFUSAL_BODY_MAX];
    const size_t size = (size_t)MIN(outcome->out.size, REFUSAL_BODY_MAX);
    const bool readable = capture_read(&outcome->out, 0, body, size, NULL);
    struct refusal refusal = refusal_judge(status, announcement, readable ? body : NULL, size);
    if (refusal.kind != REFUSAL_INCURABLE &&
        (is_listed(classifier->options.throttle_status, status) ||
         (!is_success(status) && says_throttled(classifier, &outcome->out)))) {
        refusal.kind = REFUSAL_THROTTLED;
    }
    return refusal;
}

/* The start of a body as one line that is harmless on a terminal; empty if it is not text. */
static char *excerpt(const struct capture *body) {
    g_autoptr(GString) head = capture_head(body, EXCERPT_MAX);
    g_autofree char *text = g_utf8_make_valid(strlen(head->str) < head->len ? "" : head->str, -1);
    GString *line = g_string_new(NULL);
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        const gunichar c = g_utf8_get_char(at);
        if (!g_unichar_isspace(c) && !g_unichar_iscntrl(c)) {
            g_string_append_unichar(line, c);
        } else if (line->len > 0 && line->str[line->len - 1] != ' ') {
            g_string_append_c(line, ' ');
        }
    }
    if (line->len > 0 && body->size > EXCERPT_MAX) {
        g_string_append(line, "...");
    }
    return g_strchomp(g_string_free(line, false));
}

static void fail_reply(struct outcome *outcome, enum verdict verdict, enum failure_class failure,
                       const char *cause) {
    g_autofree char *body = excerpt(&outcome->out);
    outcome->verdict = verdict;
    outcome_fail(outcome, failure, "HTTP %d%s%s%s%s", outcome->http_status, cause ? ", " : "",
                 cause ? cause : "", *body ? ": " : "", body);
}

static enum failure_class failure_of_status(int status) {
    if (status == 401 || status == 403 || status == 407) {
        return FAILURE_AUTH;
    }
    if (status == 408) {
        return FAILURE_TIMEOUT;
    }
    return status >= 500 ? FAILURE_SERVER : FAILURE_CLIENT;
}

void classify_reply(const struct classifier *classifier, struct outcome *outcome,
                    struct announcement *announcement, bool repeatable) {
    const int status = outcome->http_status;
    const struct refusal refusal = find_refusal(classifier, outcome, announcement);
    switch (refusal.kind) {
    case REFUSAL_THROTTLED:
        if (announcement->retry_after == ANNOUNCED_NOTHING) {
            announcement->retry_after = refusal.wait;
        }
        fail_reply(outcome, VERDICT_THROTTLED, FAILURE_RATE_LIMIT, NULL);
        break;
    case REFUSAL_INCURABLE:
        fail_reply(outcome, VERDICT_CUT_OFF, FAILURE_RATE_LIMIT, refusal.cause);
        break;
    case REFUSAL_BARE_503:
        fail_reply(outcome, repeatable ? VERDICT_OVERLOADED : VERDICT_PERMANENT, FAILURE_SERVER,
                   NULL);
        break;
    case REFUSAL_NONE:
        if (is_success(status)) {
            outcome->verdict = VERDICT_SUCCESS;
        } else {
            fail_reply(outcome,
                       repeatable && may_pass(status) ? VERDICT_TRANSIENT : VERDICT_PERMANENT,
                       failure_of_status(status), NULL);
        }
        break;
    }
}

void classify_exit(const struct classifier *classifier, struct outcome *outcome,
                   const struct job *job, int wait_status) {
    const int code = outcome->exit_code;
    if (code == 0) {
        outcome->verdict = VERDICT_SUCCESS;
        return;
    }
    if (WIFSIGNALED(wait_status)) {
        outcome_fail(outcome, FAILURE_EXIT, "killed by signal %d (%s)", WTERMSIG(wait_status),
                     g_strsignal(WTERMSIG(wait_status)));
    } else {
        outcome_fail(outcome, FAILURE_EXIT, "exit status %d", code);
    }
    if (is_listed(classifier->options.throttle_exit, code) ||
        says_throttled(classifier, &outcome->err) || says_throttled(classifier, &outcome->out)) {
        outcome->verdict = VERDICT_THROTTLED;
        outcome->failure = FAILURE_RATE_LIMIT;
    } else if (is_listed(classifier->options.retry_on_exit, code) &&
               job->repeat != JOB_REPEAT_UNSAFE) {
        outcome->verdict = VERDICT_TRANSIENT;
    } else {
        outcome->verdict = VERDICT_PERMANENT;
    }
}

enum verdict classify_breakdown(struct breakdown breakdown) {
    if (breakdown.lasting) {
        return VERDICT_PERMANENT;
    }
    if (!breakdown.sent) {
        return VERDICT_UNSENT;
    }
    return breakdown.repeatable ? VERDICT_TRANSIENT : VERDICT_UNKNOWN;
}
