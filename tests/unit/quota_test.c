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

static int64_t all_back_at(const struct quota *quota) {
    return quota_ready_at(quota, 100 * AMOUNT_ONE, &no_reserve, quota->heard_at) / USEC_MS;
}

/* The windows end at 1000 and 2000. To the whole second, every reply says "in one second". */
static void test_short_window_turns_unannounced(void) {
    struct quota serial = {0};
    hear(&serial, 900, 920, 4, 1920);
    hear(&serial, 1010, 1030, 4, 2030);
    hear(&serial, 1040, 1060, 3, 2060);
    g_assert_cmpint(all_back_at(&serial), ==, 2030);

    struct quota at_once = {0};
    hear(&at_once, 900, 920, 4, 1920);
    hear(&at_once, 980, 995, 3, 1995);
    hear(&at_once, 990, 1010, 4, 2010);
    hear(&at_once, 985, 1020, 2, 1020);
    hear(&at_once, 995, 1030, 3, 2030);
    g_assert_cmpint(all_back_at(&at_once), >=, 2000);
}

static void test_earliest_reading_of_one_reset_stands(void) {
    struct quota quota = {0};
    hear(&quota, 10, 20, 4, 1020);
    hear(&quota, 500, 520, 2, 1520);
    hear(&quota, 490, 530, 3, 1530);
    g_assert_cmpint(all_back_at(&quota), ==, 1020);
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
    g_test_add_func("/quota/turn", test_short_window_turns_unannounced);
    g_test_add_func("/quota/earliest-reading", test_earliest_reading_of_one_reset_stands);
    g_test_add_func("/quota/probe", test_one_probe_after_the_reset);
    g_test_add_func("/quota/others", test_leaves_what_others_will_take);
    g_test_add_func("/quota/reserve", test_reserve);
    return g_test_run();
}
