#include "arrivals.h"

#define WINDOW 1000

static GArray *arrivals_from(const usec *times, size_t count) {
    GArray *arrivals = arrivals_new();
    for (size_t i = 0; i < count; i++) {
        arrivals_add(arrivals, times[i]);
    }
    return arrivals;
}

static void test_figures(void) {
    static const struct {
        usec times[6];
        int64_t fullest;
        double used; /**< Of 2 per window. */
    } rows[] = {
        {{0, 0, 1000, 1000, 2000, 2000}, 2, 1},
        {{0, 500, 1000, 1500, 2000, 2500}, 2, 1},
        {{0, 1000, 2000, 3000, 4000, 5000}, 1, 0.5},
        {{1250, 0, 500, 250, 1000, 750}, 4, 2},
        {{0, 999, 999, 1001, 1001, 2998}, 4, 4000.0 / (999 + 2 + 2 + 1997)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GArray) arrivals = arrivals_from(rows[i].times, G_N_ELEMENTS(rows[i].times));
        g_assert_cmpint(arrivals_fullest(arrivals, WINDOW), ==, rows[i].fullest);
        g_assert_cmpfloat_with_epsilon(arrivals_used(arrivals, 2, WINDOW), rows[i].used, 1e-9);
    }
}

static void test_admit(void) {
    static const struct {
        usec time;
        bool admitted;
    } rows[] = {
        {0, true},    {400, true},  {999, false},  {1000, true}, {1399, false},
        {3000, true}, {3100, true}, {2101, false}, {2100, true},
    };
    g_autoptr(GArray) arrivals = arrivals_new();
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_assert_cmpint(arrivals_admit(arrivals, rows[i].time, 2, WINDOW), ==, rows[i].admitted);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/arrivals/figures", test_figures);
    g_test_add_func("/arrivals/admit", test_admit);
    return g_test_run();
}
