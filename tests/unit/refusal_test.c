#include "exec/refusal.h"

#include "announced.h"
#include "exec/limit_headers.h"

#include <string.h>

#define NO_WAIT ANNOUNCED_NOTHING
#define SECONDARY "{\"message\":\"You have exceeded a secondary rate limit.\"}"
#define GRAPHQL_ERRORS "\"errors\":[{\"type\":\"RATE_LIMITED\"}]"

static const struct row {
    const char *name;
    int status;
    enum refusal_kind kind;
    usec wait;
    const char *header, *body;
} rows[] = {
    {"429", 429, REFUSAL_THROTTLED, NO_WAIT, "", NULL},
    {"429-with-quota-left", 429, REFUSAL_THROTTLED, NO_WAIT, "RateLimit: a;r=9;t=50", "Later"},
    {"429-final", 429, REFUSAL_NONE, NO_WAIT, "x-should-retry: false", NULL},
    {"429-wait-in-body", 429, REFUSAL_THROTTLED, 1500 * USEC_MS, "", "{\"retry_after\":1.5}"},
    {"429-bad-wait-in-body", 429, REFUSAL_THROTTLED, NO_WAIT, "", "{\"retry_after\":-1e99}"},
    {"429-reset-alone", 429, REFUSAL_THROTTLED, 2 * USEC_MINUTE,
     "X-RateLimit-Reset: 2027-01-04T12:12Z", NULL},
    {"billing-stop", 429, REFUSAL_INCURABLE, NO_WAIT, "Retry-After: 1",
     "{\"error\":{\"type\":\"insufficient_quota\"}}"},
    {"billing-stop-by-code", 429, REFUSAL_INCURABLE, NO_WAIT, "x-should-retry: false",
     "{\"error\":{\"code\":\"insufficient_quota\"}}"},
    {"billing-words-echoed", 429, REFUSAL_THROTTLED, NO_WAIT, "", "{\"q\":\"insufficient_quota\"}"},
    {"403", 403, REFUSAL_NONE, NO_WAIT, "X-RateLimit-Remaining: 1", "{\"message\":\"Forbidden\"}"},
    {"403-spent", 403, REFUSAL_THROTTLED, NO_WAIT, "X-RateLimit-Remaining: 0", NULL},
    {"403-retry-after", 403, REFUSAL_THROTTLED, NO_WAIT, "Retry-After: 3", NULL},
    {"403-secondary", 403, REFUSAL_THROTTLED, USEC_MINUTE, "X-RateLimit-Remaining: 9", SECONDARY},
    {"403-secondary-timed", 403, REFUSAL_THROTTLED, NO_WAIT, "Retry-After: 3", SECONDARY},
    {"403-secondary-spent", 403, REFUSAL_THROTTLED, NO_WAIT, "RateLimit: a;r=0;t=5", SECONDARY},
    {"403-abuse", 403, REFUSAL_THROTTLED, USEC_MINUTE, "", "an abuse detection mechanism"},
    {"403-exceeded", 403, REFUSAL_THROTTLED, NO_WAIT, "", "API Rate Limit Exceeded"},
    {"403-reason", 403, REFUSAL_THROTTLED, NO_WAIT, "", "{\"reason\":\"userRateLimitExceeded\"}"},
    {"403-graphql", 403, REFUSAL_THROTTLED, NO_WAIT, "", "{" GRAPHQL_ERRORS "}"},
    {"503", 503, REFUSAL_BARE_503, NO_WAIT, "", "<h1>503 Service Temporarily Unavailable</h1>"},
    {"503-bad-retry-after", 503, REFUSAL_BARE_503, NO_WAIT, "Retry-After: 12abc", NULL},
    {"503-spent", 503, REFUSAL_BARE_503, NO_WAIT, "X-RateLimit-Remaining: 0", NULL},
    {"503-retry-after", 503, REFUSAL_THROTTLED, NO_WAIT, "Retry-After: 3", NULL},
    {"503-reason", 503, REFUSAL_THROTTLED, NO_WAIT, "RateLimit-Reason: jira-burst-based", NULL},
    {"503-too-many", 503, REFUSAL_THROTTLED, NO_WAIT, "", "Too Many Requests"},
    {"503-slow-down", 503, REFUSAL_THROTTLED, NO_WAIT, "", "<Error><Code>SlowDown</Code></Error>"},
    {"529", 529, REFUSAL_THROTTLED, NO_WAIT, "", NULL},
    {"500", 500, REFUSAL_NONE, NO_WAIT, "Retry-After: 3", SECONDARY},
    {"200-spent", 200, REFUSAL_NONE, NO_WAIT, "X-RateLimit-Remaining: 0", SECONDARY},
    {"200-empty", 200, REFUSAL_NONE, NO_WAIT, "", NULL},
    {"200-github-graphql", 200, REFUSAL_THROTTLED, NO_WAIT, "",
     "{\"data\":null," GRAPHQL_ERRORS "}"},
    {"200-shopify-graphql", 200, REFUSAL_THROTTLED, NO_WAIT, "",
     "{\"errors\":[{\"extensions\":{\"code\":\"THROTTLED\"}}]}"},
    {"200-partly-done", 200, REFUSAL_NONE, NO_WAIT, "", "{" GRAPHQL_ERRORS ",\"data\":{\"a\":1}}"},
    {"200-other-error", 200, REFUSAL_NONE, NO_WAIT, "", "{\"errors\":[{\"type\":\"NOT_FOUND\"}]}"},
};

static void test_row(const void *data) {
    const struct row *row = data;
    struct limit_headers *headers = limit_headers_new();
    struct announcement announcement;
    limit_headers_feed(headers, row->header, strlen(row->header));
    limit_headers_read(headers, NOW, &announcement);
    limit_headers_free(headers);

    const size_t size = row->body ? strlen(row->body) : 0;
    g_autofree char *unterminated = g_memdup2(row->body, size);
    const struct refusal refusal = refusal_judge(row->status, &announcement, unterminated, size);
    g_assert_cmpint(refusal.kind, ==, row->kind);
    g_assert_cmpint(refusal.wait, ==, row->wait);
    g_assert_true(!!refusal.cause == (row->kind == REFUSAL_INCURABLE));
    g_assert_true(refusal_possible(row->status) == (row->status != 200 && row->status != 500));
}

static void test_only_the_start_is_read(void) {
    static const char phrase[] = "secondary rate";
    const struct announcement silence = {.retry_after = ANNOUNCED_NOTHING};
    char body[2 * REFUSAL_BODY_MAX] = "";
    memcpy(body + REFUSAL_BODY_MAX, phrase, sizeof phrase);
    g_assert_cmpint(refusal_judge(403, &silence, body, sizeof body).kind, ==, REFUSAL_NONE);
    memcpy(body + REFUSAL_BODY_MAX - strlen(phrase), phrase, sizeof phrase);
    g_assert_cmpint(refusal_judge(403, &silence, body, sizeof body).kind, ==, REFUSAL_THROTTLED);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *path = g_strconcat("/refusal/", rows[i].name, NULL);
        g_test_add_data_func(path, &rows[i], test_row);
    }
    g_test_add_func("/refusal/only-the-start-is-read", test_only_the_start_is_read);
    return g_test_run();
}
