#include "exec/limit_headers.h"

#include "announced.h"
#include "base/duration.h"

#include <string.h>

#define DATE "Mon, 04 Jan 2027 12:10:00 GMT"

/* Our own clock is an hour fast, which must make no difference to a reply that has a Date. */
#define OUR_NOW (NOW + USEC_HOUR)

struct row {
    const char *name, *lines, *expected;
};

static const struct row standards[] = {
    {"silence", "HTTP/1.1 200 OK\nServer: nginx\nX-RateLimit: 3\nRateLimit-Limits: 3\n\n:", ""},
    {"draft-03",
     "RateLimit-Limit: 20, 20;w=1, 900;w=3600\nRateLimit-Remaining: 7\nRateLimit-Reset: 1",
     "[standard 7/20 in 1 per 1] [policy ?/900 per 3600]"},
    {"draft-06",
     "RateLimit-Policy: 20;w=1, 900;w=3600\nRateLimit-Limit: 900\nRateLimit-Remaining: 7\n"
     "RateLimit-Reset: 40",
     "[policy ?/20 per 1] [standard 7/900 in 40 per 3600]"},
    {"draft-07", "RateLimit: limit=20, remaining=7, reset=1\nRateLimit-Policy: 20;w=1",
     "[standard 7/20 in 1 per 1]"},
    {"draft-08", "RateLimit: \"hour\";r=7;t=40\nRateLimit-Policy: \"hour\";q=900;w=3600",
     "[hour 7/900 in 40 per 3600]"},
    {"draft-10-several-lines",
     "RateLimit-Policy: \"a\";q=10;w=1, \"b, \\\"c\";q=90;w=60;pk=:YQ==:;x\n"
     "RateLimit: \"b, \\\"c\"; r=5; t=9\nRateLimit: \"a\";r=1",
     "[a 1/10 per 1] [b, \\\"c 5/90 in 9 per 60]"},
    {"draft-10-units",
     "RateLimit-Policy: \"a\";q=9;qu=\"content-bytes\", \"b\";q=2;qu=\"concurrent-requests\", "
     "\"c\";q=3;qu=\"requests\"\nRateLimit: \"a\";r=4, \"b\";r=0, \"c\";r=1",
     "[a 4/9 bytes] [c 1/3]"},
    {"draft-10-policy-alone", "RateLimit-Policy: \"day\";q=1000;w=86400", "[day ?/1000 per 86400]"},
    {"draft-10-malformed", "RateLimit: \"a\";t=5, \"b\";r=-1;t=5, \"c\";r=2;t=x", "[c 2/?]"},
    {"draft-12", "RateLimit: Hour;a=7;w=40;c=1\nRateLimit-Policy: \"hour\";q=900;w=3600",
     "[Hour 7/900 in 40 per 3600]"},
    {"cached", "Age: 3\nRateLimit: a;r=0;t=9\nX-RateLimit-Remaining: 0", ""},
    {"not-cached", "Age: 0\nRateLimit: a;r=0;t=9", "[a 0/? in 9]"},
    {"two-limiters", "X-RateLimit-Remaining: 3\nRateLimit-Remaining: 9\nX-RateLimit-Remaining: 5",
     "[3/?] [standard 9/?] [#2 5/?]"},
    {"tightest-are-kept", "RateLimit: a;r=1, b;r=9, c;r=3, d;r=4, e;r=5, f;r=6, g;r=0, h;r=8",
     "[a 1/?] [g 0/?] [c 3/?] [d 4/?] [e 5/?] [f 6/?]"},
    {"absurd", "X-RateLimit-Limit: 1e3\nX-RateLimit-Remaining: 2\nX-RateLimit-Reset: 9999999999",
     "[2/?]"},
    {"reset-has-passed", "X-RateLimit-Remaining: 0\nX-RateLimit-Reset: 1799064000", "[0/? in 0]"},
    {"unix-milliseconds", "X-RateLimit-Remaining: 0\nX-RateLimit-Reset: 1799064602500",
     "[0/? in 2.5]"},
    {"unprintable-name", "X-RateLimit-Resource: a\033[2Jb", "@a?[2Jb"},
};

static const struct row vendors[] = {
    {"github",
     "x-ratelimit-limit: 5000\nx-ratelimit-remaining: 4990\nx-ratelimit-used: 10\n"
     "x-ratelimit-reset: 1799066400\nx-ratelimit-resource: core",
     "@core [4990/5000 in 1800]"},
    {"gitlab",
     "RateLimit-Limit: 60\nRateLimit-Observed: 67\nRateLimit-Remaining: 0\nRateLimit-Name: web\n"
     "RateLimit-Reset: 1799064630\nRetry-After: 30",
     "@web retry 30 [standard 0/60 in 30]"},
    {"gitlab-reset-time",
     "RateLimit-Limit: 60\nRateLimit-Observed: 7\nRateLimit-ResetTime: Mon, 04 Jan 2027 12:11:00 "
     "GMT",
     "[standard 53/60 in 60]"},
    {"openai",
     "x-ratelimit-limit-requests: 60\nx-ratelimit-limit-tokens: 150000\n"
     "x-ratelimit-remaining-requests: 59\nx-ratelimit-remaining-tokens: 149984\n"
     "x-ratelimit-reset-requests: 6m0s\nx-ratelimit-reset-tokens: 12ms",
     "[requests 59/60 full in 360] [tokens 149984/150000 tokens full in 0.012]"},
    {"openai-no-retry", "x-should-retry: false", "final"},
    {"openai-retry", "x-should-retry: true", ""},
    {"anthropic",
     "anthropic-ratelimit-requests-limit: 50\nanthropic-ratelimit-requests-remaining: 49\n"
     "anthropic-ratelimit-requests-reset: 2027-01-04T12:10:02Z\n"
     "anthropic-ratelimit-tokens-limit: 9000\nanthropic-ratelimit-tokens-remaining: 8000\n"
     "anthropic-ratelimit-tokens-reset: 2027-01-04T13:10:03+01:00\n"
     "anthropic-ratelimit-input-tokens-limit: 7000\n"
     "anthropic-ratelimit-input-tokens-remaining: 6000\n"
     "anthropic-ratelimit-input-tokens-reset: 2027-01-04T12:10:04Z\n"
     "anthropic-ratelimit-output-tokens-limit: 2000\n"
     "anthropic-ratelimit-output-tokens-remaining: 0\n"
     "anthropic-ratelimit-output-tokens-reset: 2027-01-04T12:11:00Z",
     "[requests 49/50 full in 2] [tokens 7500/9000 tokens full in 3] "
     "[input_tokens 5500/7000 input_tokens full in 4] "
     "[output_tokens 0/2000 output_tokens full in 60]"},
    {"discord",
     "X-RateLimit-Limit: 5\nX-RateLimit-Remaining: 0\nX-RateLimit-Reset-After: 1.25\n"
     "X-RateLimit-Reset: 1799064601.873\nX-RateLimit-Bucket: abcd1234",
     "@abcd1234 [0/5 in 1.25]"},
    {"discord-moment", "X-RateLimit-Remaining: 1\nX-RateLimit-Reset: 1799064601.873",
     "[1/? in 1.873]"},
    {"reddit", "X-Ratelimit-Used: 2\nX-Ratelimit-Remaining: 598.0\nX-Ratelimit-Reset: 412",
     "[598/600 in 412]"},
    {"x", "x-rate-limit-limit: 900\nx-rate-limit-remaining: 3\nx-rate-limit-reset: 1799065500",
     "[3/900 in 900]"},
    {"shopify", "X-Shopify-Shop-Api-Call-Limit: 32/40\nRetry-After: 2.0",
     "retry 2 [calls 8/40 full in 16]"},
    {"slack", "Retry-After: 30", "retry 30"},
    {"docker-hub", "ratelimit-limit: 100;w=21600\nratelimit-remaining: 76;w=21600",
     "[standard 76/100 per 21600]"},
    {"okta", "X-Rate-Limit-Limit: 600\nX-Rate-Limit-Remaining: 0\nX-Rate-Limit-Reset: 1799064620",
     "[0/600 in 20]"},
    {"okta-concurrency",
     "X-Rate-Limit-Limit: 0\nX-Rate-Limit-Remaining: 0\nX-Rate-Limit-Reset: 1799064660", ""},
    {"hubspot",
     "X-HubSpot-RateLimit-Max: 100\nX-HubSpot-RateLimit-Remaining: 99\n"
     "X-HubSpot-RateLimit-Interval-Milliseconds: 10000\nX-HubSpot-RateLimit-Daily: 250000\n"
     "X-HubSpot-RateLimit-Daily-Remaining: 12\nX-HubSpot-RateLimit-Secondly: 10",
     "[99/100 per 10] [daily 12/250000 in 3000]"},
    {"strava",
     "X-RateLimit-Limit: 200,2000\nX-RateLimit-Usage: 203,1500\n"
     "X-ReadRateLimit-Limit: 100,1000\nX-ReadRateLimit-Usage: 1,2",
     "[0/200 in 300] [#2 500/2000 in 42600] [read 99/100 in 300] [read#2 998/1000 in 42600]"},
    {"mastodon",
     "X-RateLimit-Limit: 300\nX-RateLimit-Remaining: 299\n"
     "X-RateLimit-Reset: 2027-01-04T12:15:00.250000Z",
     "[299/300 in 300.25]"},
    {"jira",
     "X-RateLimit-Limit: 100\nX-RateLimit-Reset: 2027-01-04T12:12Z\nRateLimit-Reason: jira-burst",
     "limited [?/100 in 120]"},
    {"crossref", "x-rate-limit-limit: 50\nx-rate-limit-interval: 1s\nx-api-pool: polite",
     "[?/50 per 1]"},
    {"stripe", "Stripe-Rate-Limited-Reason: global-rate\nStripe-Should-Retry: false", "limited"},
    {"stripe-no-retry", "Stripe-Should-Retry: false", "final"},
};

static const struct row retry_afters[] = {
    {"zero", "Retry-After: 0", "retry 0"},
    {"fraction", "retry-after:1.5 \t", "retry 1.5"},
    {"a-day", "Retry-After: 86400", "retry 86400"},
    {"imf-date", "Retry-After: Mon, 04 Jan 2027 12:10:37 GMT", "retry 37"},
    {"rfc850-date", "Retry-After: Monday, 04-Jan-27 12:10:37 GMT", "retry 37"},
    {"asctime-date", "Retry-After: Mon Jan  4 12:10:37 2027", "retry 37"},
    {"past-date", "Retry-After: Sun, 06 Nov 1994 08:49:37 GMT", ""},
    {"looks-like-a-date", "Retry-After: 20270105", "retry 20270105"},
    {"empty", "Retry-After:", ""},
    {"negative", "Retry-After: -3", ""},
    {"trailing-junk", "Retry-After: 12abc", ""},
    {"thirty-digits", "Retry-After: 123456789012345678901234567890", ""},
    {"longest-of-two", "Retry-After: 9\nRetry-After: 2\nRetry-After: x", "retry 9"},
    {"milliseconds-outrank", "retry-after-ms: 250\nRetry-After: 1", "retry 0.25"},
    {"bad-milliseconds", "retry-after-ms: 25x\nRetry-After: 1", "retry 1"},
};

/* Each line is an unterminated block of its own, so that the sanitizers see any overrun. */
static void feed(struct limit_headers *headers, const char *text) {
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *ended = g_strconcat(*line, "\r\n", NULL);
        g_autofree char *exact = g_memdup2(ended, strlen(ended));
        limit_headers_feed(headers, exact, strlen(ended));
    }
}

static void assert_announces(const struct limit_headers *headers, usec now, const char *expected) {
    struct announcement announcement;
    limit_headers_read(headers, now, &announcement);
    g_autofree char *found = describe(&announcement);
    g_assert_cmpstr(found, ==, expected);
}

static void test_row(const void *data) {
    const struct row *row = data;
    struct limit_headers *headers = limit_headers_new();
    feed(headers, row->lines);
    g_assert_null(limit_headers_date(headers));
    assert_announces(headers, NOW, row->expected);

    feed(headers, "Date: " DATE);
    g_assert_cmpstr(limit_headers_date(headers), ==, DATE);
    assert_announces(headers, OUR_NOW, row->expected);

    limit_headers_reset(headers);
    g_assert_null(limit_headers_date(headers));
    assert_announces(headers, NOW, "");
    limit_headers_free(headers);
}

static void test_bad_date_leaves_our_clock(void) {
    struct limit_headers *headers = limit_headers_new();
    feed(headers, "Date: 20270102\nRetry-After: Mon, 04 Jan 2027 12:10:37 GMT");
    assert_announces(headers, NOW, "retry 37");
    limit_headers_free(headers);
}

static void test_precision(void) {
    struct limit_headers *headers = limit_headers_new();
    feed(headers, "X-RateLimit-Reset: 3, 1.25, 1799064601.873");
    struct announcement announcement;
    limit_headers_read(headers, NOW, &announcement);
    g_assert_cmpuint(announcement.count, ==, 3);
    g_assert_cmpint(announcement.quotas[0].precision, ==, USEC_SECOND);
    g_assert_cmpint(announcement.quotas[1].precision, ==, USEC_MS);
    g_assert_cmpint(announcement.quotas[2].precision, ==, USEC_SECOND);
    limit_headers_free(headers);
}

static void test_excess_is_ignored(void) {
    struct limit_headers *headers = limit_headers_new();
    g_autofree char *zeros = g_strnfill(100000, '0');
    g_autofree char *line = g_strconcat("Retry-After: ", zeros, "9", NULL);
    feed(headers, line);
    for (int i = 0; i < 1000; i++) {
        feed(headers, "Retry-After: 2");
    }
    assert_announces(headers, NOW, "retry 2");
    limit_headers_free(headers);
}

static void assert_within(int64_t value, int64_t low, int64_t high) {
    g_assert_true(value == ANNOUNCED_NOTHING || (value >= low && value <= high));
}

static void test_mangled_replies_stay_in_range(void) {
    static const char *const pieces[] = {
        ",", ";", "=", "\"", "\\",        "/",    ".",
        "-", " ", "0", "\n", "999999999", ";w=1", ",1,2,3,4,5,6,7,8,9"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct limit_headers *headers = limit_headers_new();
    for (int round = 0; round < 5000; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        g_string_printf(text, "%s\n%s",
                        standards[g_rand_int_range(random, 0, G_N_ELEMENTS(standards))].lines,
                        vendors[g_rand_int_range(random, 0, G_N_ELEMENTS(vendors))].lines);
        for (int n = g_rand_int_range(random, 1, 20); n > 0; n--) {
            g_string_insert(text, g_rand_int_range(random, 0, (int)text->len + 1),
                            pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        }
        limit_headers_reset(headers);
        feed(headers, text->str);
        struct announcement announcement;
        limit_headers_read(headers, NOW, &announcement);
        assert_within(announcement.retry_after, 0, DURATION_MAX);
        g_assert_cmpuint(announcement.count, <=, ANNOUNCEMENT_QUOTAS_MAX);
        for (size_t i = 0; i < announcement.count; i++) {
            assert_within(announcement.quotas[i].limit, 1, AMOUNT_MAX);
            assert_within(announcement.quotas[i].remaining, 0, AMOUNT_MAX);
            assert_within(announcement.quotas[i].reset_after, 0, DURATION_MAX);
            assert_within(announcement.quotas[i].window, 1, DURATION_MAX);
        }
    }
    limit_headers_free(headers);
}

static void add_rows(const char *group, const struct row *rows, size_t count) {
    for (size_t i = 0; i < count; i++) {
        g_autofree char *path = g_strdup_printf("/limit-headers/%s/%s", group, rows[i].name);
        g_test_add_data_func(path, &rows[i], test_row);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    add_rows("standard", standards, G_N_ELEMENTS(standards));
    add_rows("vendor", vendors, G_N_ELEMENTS(vendors));
    add_rows("retry-after", retry_afters, G_N_ELEMENTS(retry_afters));
    g_test_add_func("/limit-headers/bad-date-leaves-our-clock", test_bad_date_leaves_our_clock);
    g_test_add_func("/limit-headers/precision", test_precision);
    g_test_add_func("/limit-headers/excess-is-ignored", test_excess_is_ignored);
    g_test_add_func("/limit-headers/mangled-replies", test_mangled_replies_stay_in_range);
    return g_test_run();
}
