/* Each line as a duration, an amount, a rate and a Redis URL. */
#include "../fuzz.h"
#include "../steps.h"
#include "base/duration.h"
#include "store/backend/redis_url.h"

static void try_duration(const char *text) {
    GError *error = NULL;
    usec duration = 0;
    if (fuzz_outcome(duration_parse(&duration, text, &error), &error)) {
        g_assert_true(duration >= 0 && duration <= DURATION_MAX);
        usec shown = 0;
        g_assert_true(duration_parse(&shown, duration_format(duration).text, NULL));
        g_assert_cmpint(ABS(shown - duration), <=, duration / 100);
    }
}

static void try_amount(amount *out, const char *text) {
    GError *error = NULL;
    if (fuzz_outcome(cost_parse_amount(out, text, &error), &error)) {
        g_assert_true(*out >= 0 && *out <= AMOUNT_MAX);
    }
}

static void try_rate(const char *text, amount burst) {
    GError *error = NULL;
    struct rule rule;
    if (!fuzz_outcome(rule_parse(&rule, text, &error), &error)) {
        return;
    }
    struct rule shown;
    g_assert_true(rule_parse(&shown, rule_format(&rule).text, NULL));
    g_assert_true(shown.count == rule.count && shown.unit == rule.unit);

    struct reply reply = {.news.retry_after = ANNOUNCED_NOTHING};
    cost_set(&reply.cost, rule.unit, rule.count / 2, NULL);
    for (enum algorithm algorithm = 0; algorithm <= ALGORITHM_FIXED; algorithm++) {
        rule_configure(&rule, algorithm, burst, RULE_MARGIN_AUTO);
        struct ledger ledger = {0};
        steps_run(&ledger, (struct terms){.rules = &rule, .rule_count = 1}, reply);
        ledger_clear(&ledger);
    }
}

static void try_redis_url(const char *text) {
    GError *error = NULL;
    struct redis_url *url = redis_url_parse(text, &error);
    if (!fuzz_outcome(url, &error)) {
        return;
    }
    g_assert_true(url->addresses->len == 1 || (url->master && url->addresses->len > 1));
    for (guint i = 0; i < url->addresses->len; i++) {
        const struct redis_address *address =
            &g_array_index(url->addresses, struct redis_address, i);
        g_assert_true(*address->host && address->port >= 0 && address->port <= G_MAXUINT16);
        g_free(redis_address_format(address));
    }
    redis_url_free(url);
}

static void try_as_password(const char *text) {
    g_autofree char *escaped = g_uri_escape_string(text, NULL, false);
    g_autofree char *spelled = g_strdup_printf("redis://user:%s@host/2", escaped);
    struct redis_url *url = redis_url_parse(spelled, NULL);
    g_assert_nonnull(url);
    g_assert_cmpstr(url->password, ==, text);
    redis_url_free(url);
}

void fuzz_values(const char *data, size_t size) {
    amount burst = 0;
    while (size > 0) {
        g_autofree char *text = fuzz_take_line(&data, &size);
        try_duration(text);
        try_amount(&burst, text);
        try_rate(text, burst);
        try_redis_url(text);
        try_as_password(text);
    }
}
