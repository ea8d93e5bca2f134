#include "app/watch/outlook.h"
#include "app/watch/pauses.h"
#include "limit/forecast.h"

#include <string.h>

#define BEGAN USEC_DAY

static const struct job job = {.cost = {.requests = AMOUNT_ONE}};

static struct rule rule_of(const char *text, enum algorithm algorithm, int64_t burst) {
    struct rule rule;
    g_assert_true(rule_parse(&rule, text, NULL));
    rule_configure(&rule, algorithm, burst * AMOUNT_ONE, 0);
    return rule;
}

static void run_job(struct outlook *outlook, usec now) {
    const struct outcome instant = {0};
    outlook_note(outlook, &(struct happening){.kind = HAPPENING_STARTED, .job = &job}, now);
    outlook_note(outlook, &(struct happening){.kind = HAPPENING_ATTEMPTED, .outcome = &instant},
                 now);
}

static struct progress_view view_at(struct outlook *outlook, int64_t queued, usec now) {
    struct progress_view view = {.total = queued, .total_is_known = true};
    outlook_fill(outlook, &view, now);
    return view;
}

/* After each start, the ETA is held against the limiter's own arithmetic. */
static void check_eta(struct rule rule) {
    enum {
        JOBS = 47
    };
    usec starts[JOBS];
    struct forecast forecast;
    forecast_init(&forecast, &(struct terms){.rules = &rule, .rule_count = 1}, BEGAN);
    for (int i = 0; i < JOBS; i++) {
        starts[i] = forecast_add(&forecast, &job.cost);
    }
    forecast_clear(&forecast);

    struct outlook *outlook =
        outlook_new(&(struct outlook_options){.rules = &rule, .rule_count = 1, .jobs = 1}, BEGAN);
    const usec gap = rule_time_for(&rule, AMOUNT_ONE);
    for (int i = 0; i < JOBS; i++) {
        run_job(outlook, starts[i]);
        const usec eta = view_at(outlook, JOBS - 1 - i, starts[i]).eta;
        g_assert_cmpint(ABS(starts[i] + eta - starts[JOBS - 1]), <=, gap);
    }
    outlook_free(outlook);
}

static void test_eta_follows_the_limit(void) {
    check_eta(rule_of("10/m", ALGORITHM_WINDOW, 0));
    check_eta(rule_of("10/m", ALGORITHM_WINDOW, 1));
    check_eta(rule_of("10/m", ALGORITHM_BUCKET, 0));
    check_eta(rule_of("10/m", ALGORITHM_BUCKET, 25));
    check_eta(rule_of("10/m", ALGORITHM_FIXED, 0));
}

static void test_eta_follows_an_announced_quota(void) {
    struct outlook *outlook = outlook_new(&(struct outlook_options){.jobs = 1}, BEGAN);
    run_job(outlook, BEGAN);
    const struct lesson lesson = {
        .quota = {.limit = 100 * AMOUNT_ONE, .remaining = 20 * AMOUNT_ONE, .reset_at = USEC_HOUR}};
    outlook_learn(outlook, &lesson, BEGAN);
    g_assert_cmpint(view_at(outlook, 20, BEGAN).eta, ==, 0);
    g_assert_cmpint(view_at(outlook, 21, BEGAN).eta, ==, USEC_HOUR);
    g_assert_cmpint(view_at(outlook, 121, BEGAN).eta, ==, 2 * USEC_HOUR);
    g_assert_cmpint(view_at(outlook, 1, BEGAN).quota_left, ==, 20 * AMOUNT_ONE);
    g_assert_false(view_at(outlook, 1, BEGAN + USEC_HOUR).has_quota);
    outlook_free(outlook);
}

static struct happening held(enum hold hold, const char *key, usec time) {
    return (struct happening){.kind = HAPPENING_HELD,
                              .hold = hold,
                              .key = key,
                              .origin = "",
                              .resource = "",
                              .time = time};
}

static void test_countdown_outlasts_starts_granted_before(void) {
    struct outlook *outlook = outlook_new(&(struct outlook_options){.jobs = 1}, BEGAN);
    const struct happening denial = held(HOLD_RATE, "", USEC_MINUTE);
    outlook_note(outlook, &denial, BEGAN);
    run_job(outlook, BEGAN + 1);
    g_assert_cmpint(view_at(outlook, 1, BEGAN + USEC_SECOND).resumes_in, ==, 59 * USEC_SECOND);
    g_assert_null(view_at(outlook, 0, BEGAN + USEC_SECOND).holding);
    outlook_free(outlook);
}

static void test_pauses_are_told_once(void) {
    static const struct {
        int at_ms;
        enum hold hold;
        const char *key;
        int wait_ms;
        bool is_new;
    } steps[] = {
        {0, HOLD_RATE, "a", 20, false},      {0, HOLD_PACE, "a", 5000, false},
        {0, HOLD_PAUSE, "a", 1000, true},    {10, HOLD_PAUSE, "a", 1000, false},
        {10, HOLD_PAUSE, "b", 1000, true},   {1000, HOLD_PAUSE, "a", 10, false},
        {1020, HOLD_PAUSE, "a", 1000, true}, {1030, HOLD_QUOTA, "a", 60000, true},
        {1040, HOLD_RATE, "a", 500, true},   {1540, HOLD_RATE, "a", 500, true},
    };
    struct pauses *pauses = pauses_new();
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        const struct happening denial =
            held(steps[i].hold, steps[i].key, steps[i].wait_ms * USEC_MS);
        g_assert_cmpint(pauses_is_new(pauses, &denial, steps[i].at_ms * USEC_MS), ==,
                        steps[i].is_new);
    }
    pauses_free(pauses);
}

static void test_line_fits_every_width(void) {
    const struct progress_view view = {.done = 50,
                                       .total = 200,
                                       .total_is_known = true,
                                       .running = 3,
                                       .failed = 1,
                                       .pace = 0.5,
                                       .has_quota = true,
                                       .holding = "quota spent",
                                       .resumes_in = 1500 * USEC_MS,
                                       .eta = 90 * USEC_SECOND};
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t width = 0; width <= 100; width++) {
        progress_format(g_string_truncate(line, 0), &view, width, false);
        g_assert_cmpuint(line->len, <=, width);
        g_assert_true(width < strlen("50/200") || g_str_has_prefix(line->str, "50/200"));
    }
    g_assert_cmpstr(line->str, ==,
                    "50/200  [===         ]  3 running  1 failed  30.0/m  quota 0 left  "
                    "ETA 1m30s  quota spent: 2s");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/outlook/eta-follows-the-limit", test_eta_follows_the_limit);
    g_test_add_func("/outlook/eta-follows-an-announced-quota", test_eta_follows_an_announced_quota);
    g_test_add_func("/outlook/countdown", test_countdown_outlasts_starts_granted_before);
    g_test_add_func("/outlook/pauses-are-told-once", test_pauses_are_told_once);
    g_test_add_func("/outlook/line-fits-every-width", test_line_fits_every_width);
    return g_test_run();
}
