/* Rates, durations and amounts as people type them. */
#include "base/duration.h"
#include "limit/rule.h"

#include <string.h>

static void test_rates(void) {
    static const struct {
        const char *text;
        int64_t count;
        usec period;
        const char *shown;
    } rows[] = {
        {"20/s", 20, USEC_SECOND, "20/s"},
        {"5/15s", 5, 15 * USEC_SECOND, "5/15s"},
        {"80/min", 80, USEC_MINUTE, "80/m"},
        {"5000/hour", 5000, USEC_HOUR, "5000/h"},
        {"0.5/s", 1, 2 * USEC_SECOND, "1/2s"},
        {"2.5/s", 1, 400 * USEC_MS, "1/400ms"},
        {"90000tokens/m", 90000, USEC_MINUTE, "90000tokens/m"},
        {"10 requests / 1h30m", 10, 90 * USEC_MINUTE, "10/1h30m"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        struct rule rule;
        g_assert_true(rule_parse(&rule, rows[i].text, NULL));
        g_assert_cmpint(rule.count, ==, rows[i].count * AMOUNT_ONE);
        g_assert_cmpint(rule.period, ==, rows[i].period);
        const struct rule_text shown = rule_format(&rule);
        g_assert_cmpstr(shown.text, ==, rows[i].shown);
    }
}

static void test_bad_rates(void) {
    static const char *const rows[][2] = {
        {"20", "20/s or 20/m"},   {"0/s", "above 0"},       {"-1/s", "above 0"},
        {"5k/hour", "write the"}, {"1e3/s", "write the"},   {"5/fortnight", "not a period"},
        {"5/0s", "not a period"}, {"0.5tokens/s", "whole"}, {"99999999999999999999/s", "trillion"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        struct rule rule;
        g_autoptr(GError) error = NULL;
        g_assert_false(rule_parse(&rule, rows[i][0], &error));
        g_assert_nonnull(strstr(error->message, rows[i][1]));
    }
}

static void test_durations(void) {
    static const struct {
        const char *text;
        usec value; /* -1 if it is refused. */
    } rows[] = {
        {"250ms", 250 * USEC_MS},
        {"1.5s", 1500 * USEC_MS},
        {"1h30m", 90 * USEC_MINUTE},
        {"2", 2 * USEC_SECOND},
        {"1d", USEC_DAY},
        {"0", 0},
        {"", -1},
        {"-3", -1},
        {"12abc", -1},
        {"1h30", -1},
        {"99999999999d", -1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        usec value = -1;
        g_assert_cmpint(duration_parse(&value, rows[i].text, NULL), ==, rows[i].value >= 0);
        g_assert_cmpint(value, ==, rows[i].value);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/rule/rates", test_rates);
    g_test_add_func("/rule/bad-rates", test_bad_rates);
    g_test_add_func("/rule/durations", test_durations);
    return g_test_run();
}
