/* An announced quota, followed through replies that overtake each other. Times are in ms. */
#include "limit/quota.h"

static const struct reserve no_reserve;

static void hear(struct quota *quota, int64_t sent, int64_t heard, int64_t remaining,
                 int64_t reset) {
    const struct announced news = {
        .limit = 100 * AMOUNT_ONE,
        .remaining = remaining * AMOUNT_ONE,
        .reset_after = (reset - heard) * USEC_MS,
        .precision = USEC_SECOND,
        .window = ANNOUNCED_NOTHING,
    };
    quota_learn(quota, &news, AMOUNT_ONE, sent * USEC_MS, heard * USEC_MS);
}

static int64_t left(const struct quota *quota, const struct reserve *reserve) {
    return quota_left(quota, reserve, quota->heard_at) / AMOUNT_ONE;
}

static void test_stale_reply_never_raises(void) {
    struct quota quota = {0};
    hear(&quota, 10, 20, 50, 60000);
    hear(&quota, 15, 30, 48, 60000);
    hear(&quota, 12, 900, 49, 60000);
    g_assert_cmpint(left(&quota, &no_reserve), ==, 48);
}

static void test_reset_brings_it_back(void) {
    struct quota quota = {0};
    hear(&quota, 10, 20, 0, 60000);
    g_assert_cmpint(quota_ready_at(&quota, AMOUNT_ONE, &no_reserve, USEC_SECOND), ==, USEC_MINUTE);
    hear(&quota, 60000, 60010, 99, 120000);
    g_assert_cmpint(left(&quota, &no_reserve), ==, 99);
    hear(&quota, 59000, 60020, 0, 60000);
    g_assert_cmpint(left(&quota, &no_reserve), ==, 99);
}

static void test_one_probe_after_the_reset(void) {
    struct quota quota = {0};
    hear(&quota, 10, 20, 0, 60000);
    quota_start(&quota, AMOUNT_ONE, &no_reserve, USEC_MINUTE);
    g_assert_cmpint(quota_ready_at(&quota, 2 * AMOUNT_ONE, &no_reserve, USEC_MINUTE), >,
                    USEC_MINUTE);
}

static void test_leaves_what_others_will_take(void) {
    struct quota alone = {0};
    struct quota contested = {0};
    for (int64_t n = 0; n < 20; n++) {
        hear(&alone, 100 * n + 1, 100 * n + 100, 22 - n, 60000);
        hear(&contested, 100 * n + 1, 100 * n + 100, 60 - 3 * n, 60000);
    }
    const usec now = 2 * USEC_SECOND;
    g_assert_cmpint(left(&alone, &no_reserve), ==, left(&contested, &no_reserve));
    g_assert_cmpint(quota_ready_at(&alone, 3 * AMOUNT_ONE, &no_reserve, now), ==, now);
    g_assert_cmpint(quota_ready_at(&contested, AMOUNT_ONE, &no_reserve, now), ==, USEC_MINUTE);
}

static void test_reserve(void) {
    struct quota quota = {0};
    hear(&quota, 10, 20, 50, 60000);
    g_assert_cmpint(left(&quota, &(struct reserve){.fixed = 3 * AMOUNT_ONE}), ==, 47);
    g_assert_cmpint(left(&quota, &(struct reserve){.share = 0.25}), ==, 25);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/quota/stale", test_stale_reply_never_raises);
    g_test_add_func("/quota/reset", test_reset_brings_it_back);
    g_test_add_func("/quota/probe", test_one_probe_after_the_reset);
    g_test_add_func("/quota/others", test_leaves_what_others_will_take);
    g_test_add_func("/quota/reserve", test_reserve);
    return g_test_run();
}
