/* The three algorithms, as tables of (time, cost, when it may start). Times are in ms. */
#include "limit/meter.h"

#define END (-1)

struct row {
    int64_t at;
    int64_t cost;
    int64_t ready; /* If this is `at`, the cost is then spent. */
};

static struct meter meter_for(const char *rate, enum algorithm algorithm, int64_t burst,
                              int64_t margin_ms) {
    struct meter meter = {0};
    g_assert_true(rule_parse(&meter.rule, rate, NULL));
    rule_configure(&meter.rule, algorithm, burst * AMOUNT_ONE, margin_ms * USEC_MS);
    return meter;
}

static usec time_of(int64_t ms) {
    return USEC_DAY + ms * USEC_MS;
}

static void play(struct meter meter, const struct row *rows) {
    for (const struct row *row = rows; row->at != END; row++) {
        const amount cost = row->cost * AMOUNT_ONE;
        meter_advance(&meter, time_of(row->at));
        g_assert_cmpint(meter_ready_at(&meter, 0, 0, cost, time_of(row->at)), ==,
                        time_of(row->ready));
        if (row->ready == row->at) {
            meter_start(&meter, cost, time_of(row->at));
            meter_settle(&meter, cost, time_of(row->at));
        }
    }
    meter_clear(&meter);
}

static void test_window(void) {
    play(meter_for("3/s", ALGORITHM_WINDOW, 0, 10), (struct row[]){{0, 1, 0},
                                                                   {400, 2, 400},
                                                                   {500, 1, 1010},
                                                                   {500, 2, 1410},
                                                                   {1010, 1, 1010},
                                                                   {1010, 1, 1410},
                                                                   {5000, 3, 5000},
                                                                   {5000, 1, 6010},
                                                                   {.at = END}});
}

static void test_spaced_window(void) {
    play(meter_for("4/s", ALGORITHM_WINDOW, 1, 0),
         (struct row[]){
             {0, 1, 0}, {0, 1, 250}, {250, 1, 250}, {9000, 1, 9000}, {9000, 1, 9250}, {.at = END}});
}

static void test_bucket(void) {
    play(meter_for("2/s", ALGORITHM_BUCKET, 4, 10), (struct row[]){{0, 3, 0},
                                                                   {0, 1, 0},
                                                                   {0, 1, 510},
                                                                   {0, 2, 1010},
                                                                   {510, 1, 510},
                                                                   {9000, 4, 9000},
                                                                   {9000, 1, 9510},
                                                                   {.at = END}});
}

static void test_fixed(void) {
    play(meter_for("2/s", ALGORITHM_FIXED, 0, 10),
         (struct row[]){{700, 2, 700},
                        {800, 1, 1010},
                        {1010, 1, 1010},
                        /* So near the turn, it may have arrived in either period. */
                        {1995, 1, 1995},
                        {2010, 2, 3010},
                        {2010, 1, 2010},
                        {.at = END}});
}

static void test_open_grants_count(void) {
    struct meter meter = meter_for("2/s", ALGORITHM_WINDOW, 0, 0);
    g_assert_cmpint(meter_ready_at(&meter, AMOUNT_ONE, 0, AMOUNT_ONE, time_of(0)), ==, time_of(0));
    g_assert_cmpint(meter_ready_at(&meter, 2 * AMOUNT_ONE, 0, AMOUNT_ONE, time_of(0)), ==,
                    time_of(1000));
    g_assert_true(meter_estimates(&meter, 3 * AMOUNT_ONE));
}

static void test_refund(void) {
    struct meter meter = meter_for("100tokens/s", ALGORITHM_WINDOW, 0, 0);
    meter_settle(&meter, 100 * AMOUNT_ONE, time_of(0));
    meter_refund(&meter, 60 * AMOUNT_ONE, time_of(0));
    g_assert_cmpint(meter_used(&meter, time_of(1)), ==, 40 * AMOUNT_ONE);
    meter_refund(&meter, 40 * AMOUNT_ONE, time_of(-2000));
    g_assert_cmpint(meter_used(&meter, time_of(1)), ==, 40 * AMOUNT_ONE);
    meter_clear(&meter);
}

static void test_log_stays_short_and_errs_toward_waiting(void) {
    struct meter meter = meter_for("100000/s", ALGORITHM_WINDOW, 0, 0);
    for (usec at = 0; at < USEC_SECOND; at += 10) {
        meter_settle(&meter, AMOUNT_ONE, USEC_DAY + at);
    }
    g_assert_cmpuint(meter.log.count, <, 400);
    meter_advance(&meter, time_of(1500));
    g_assert_cmpint(meter.logged, >=, 49999 * AMOUNT_ONE);
    g_assert_cmpint(meter.logged, <, 50500 * AMOUNT_ONE);
    meter_clear(&meter);
}

static struct meter random_log(GRand *dice) {
    struct meter meter = meter_for("100/s", ALGORITHM_WINDOW, 0, 0);
    for (int n = g_rand_int_range(dice, 0, 8); n > 0; n--) {
        meter_settle(&meter, g_rand_int_range(dice, 1, 9) * AMOUNT_ONE,
                     time_of(g_rand_int_range(dice, 0, 20)));
    }
    return meter;
}

static void test_cover(void) {
    for (uint32_t seed = 1; seed <= 200; seed++) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
        g_autoptr(GRand) same_dice = g_rand_copy(dice);
        struct meter meters[] = {random_log(same_dice), {.logged = 0}, {.logged = 0}};
        meters[1] = random_log(dice);
        meters[2] = random_log(dice);
        meter_cover(&meters[0], &meters[2]);
        for (int ms = 999; ms <= 1020; ms++) {
            for (size_t i = 0; i < G_N_ELEMENTS(meters); i++) {
                meter_advance(&meters[i], time_of(ms));
            }
            g_assert_cmpint(meters[0].logged, ==, MAX(meters[1].logged, meters[2].logged));
        }
        for (size_t i = 0; i < G_N_ELEMENTS(meters); i++) {
            meter_clear(&meters[i]);
        }
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/meter/window", test_window);
    g_test_add_func("/meter/spaced-window", test_spaced_window);
    g_test_add_func("/meter/bucket", test_bucket);
    g_test_add_func("/meter/fixed", test_fixed);
    g_test_add_func("/meter/open-grants", test_open_grants_count);
    g_test_add_func("/meter/refund", test_refund);
    g_test_add_func("/meter/cover", test_cover);
    g_test_add_func("/meter/short-log", test_log_stays_short_and_errs_toward_waiting);
    return g_test_run();
}
