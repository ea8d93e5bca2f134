/* Stored state: it comes back whole, and damage never passes for an empty ledger. */
#include "limit/codec.h"
#include "limit/news.h"

#include <string.h>

#define NOW ((usec)1800000000 * USEC_SECOND)

static GBytes *sample(void) {
    struct rule rules[2];
    g_assert_true(rule_parse(&rules[0], "10/m", NULL) &&
                  rule_parse(&rules[1], "900tokens/m", NULL));
    rule_configure(&rules[1], ALGORITHM_BUCKET, 0, RULE_MARGIN_AUTO);
    const struct terms terms = {.rules = rules, .rule_count = 2, .slots = 3};
    struct cost cost = COST_DEFAULT;
    cost_set(&cost, rules[1].unit, 70 * AMOUNT_ONE, NULL);

    struct ledger ledger = {0};
    ledger_declare(&ledger, &terms, 7, true);
    ledger_claim(&ledger, &terms, 7, NOW, NOW + USEC_SECOND);
    ledger_settle(&ledger, &cost, NOW - USEC_SECOND);
    *ledger_holding(&ledger, 7, SCOPE_DECLARED) =
        (struct holding){7, SCOPE_DECLARED, NOW + USEC_SECOND, cost, 1, false, false};
    *LIST_APPEND(ledger.waiters) =
        (struct waiter){8, SCOPE_DECLARED, {.cost = cost, .priority = -1.5}, 2, NOW, NOW};
    char origin[] = "https://api.example.com";
    const struct reply reply = {
        .kind = REPLY_REFUSED,
        .origin = origin,
        .news = {.resource = "core",
                 .retry_after = USEC_MINUTE,
                 .count = 1,
                 .quotas = {{.limit = 5000 * AMOUNT_ONE, .reset_after = USEC_HOUR}}},
        .segment = 5,
        .sent_at = NOW,
        .heard_at = NOW,
    };
    news_apply_reply(&ledger, &reply, &terms, 0);
    GBytes *bytes =
        codec_encode(&ledger, &(struct edition){NOW, NOW - USEC_HOUR, 12, NOW + USEC_DAY});
    ledger_clear(&ledger);
    return bytes;
}

static void test_round_trip(void) {
    g_autoptr(GBytes) bytes = sample();
    struct edition edition;
    struct ledger ledger = {0};
    g_assert_true(codec_peek(&edition, bytes, NULL) && codec_decode(&ledger, bytes, NOW, NULL));
    g_assert_cmpint(edition.revision, ==, 12);
    g_assert_cmpint(ledger.slots, ==, 3);
    g_assert_cmpfloat(ledger.waiters.items[0].demand.priority, ==, -1.5);
    g_assert_cmpint(ledger.origins.items[0].paused_until, ==, NOW + USEC_MINUTE);
    g_autoptr(GBytes) again = codec_encode(&ledger, &edition);
    g_assert_true(g_bytes_equal(bytes, again));
    ledger_clear(&ledger);
}

static void test_times_move_with_the_clock(void) {
    g_autoptr(GBytes) bytes = sample();
    struct ledger ledger = {0};
    g_assert_true(codec_decode(&ledger, bytes, NOW - USEC_DAY, NULL));
    g_assert_cmpint(ledger.origins.items[0].paused_until, ==, NOW - USEC_DAY + USEC_MINUTE);
    g_assert_cmpint(ledger.closed_until, ==, 0);
    ledger_clear(&ledger);
}

static void assert_refused(const char *data, size_t size, const char *words) {
    g_autoptr(GBytes) bytes = g_bytes_new(data, size);
    g_autoptr(GError) error = NULL;
    struct edition edition;
    g_assert_false(codec_peek(&edition, bytes, &error));
    g_assert_error(error, ERROR_DOMAIN, ERROR_STATE);
    g_assert_nonnull(strstr(error->message, words));
}

static void test_damage_is_noticed(void) {
    size_t size = 0;
    g_autofree char *data = g_bytes_unref_to_data(sample(), &size);
    const size_t format_at = strlen("ratelim");
    for (size_t i = 0; i < size; i++) {
        assert_refused(data, i, "damaged");
        data[i] ^= 4;
        assert_refused(data, size, i == format_at ? "newer" : "damaged");
        data[i] ^= 4;
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/codec/round-trip", test_round_trip);
    g_test_add_func("/codec/clock", test_times_move_with_the_clock);
    g_test_add_func("/codec/damage", test_damage_is_noticed);
    return g_test_run();
}
