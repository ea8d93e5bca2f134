/* Whose turn is next, when clients that are 80 ms from the store share a limit. */
#include "limit/step.h"

#define ASKS 32

struct table {
    struct rule rule;
    struct ledger ledger;
};

/* Returns how many starts the client got. */
static int ask_at(struct table *table, uint64_t client, usec now) {
    const struct terms terms = {.rules = &table->rule, .rule_count = 1};
    struct report report = {.key = "", .terms = &terms, .ledger = &table->ledger};
    g_autoptr(GPtrArray) reports = g_ptr_array_new();
    g_autoptr(GPtrArray) asks = g_ptr_array_new();
    g_autoptr(GArray) rings = g_array_new(false, false, sizeof(uint64_t));
    g_ptr_array_add(reports, &report);
    struct ask all[ASKS];
    for (int i = 0; i < ASKS; i++) {
        all[i] = (struct ask){.key = &report,
                              .demand = {.scope = scope_of(ORIGIN_ANY, ""), .cost = COST_DEFAULT},
                              .queues = true,
                              .instant = true};
        g_ptr_array_add(asks, &all[i]);
    }
    const struct step_clock clock = {.timing = {USEC_DAY + now, 240 * USEC_MS, 720 * USEC_MS}};
    step_run(&(struct batch){client, reports, asks}, &clock, rings);
    int granted = 0;
    for (int i = 0; i < ASKS; i++) {
        granted += all[i].answer == ANSWER_GRANTED;
    }
    return granted;
}

/* A passer-by takes all of the even starts in reach, and then clients 1 and 2 queue. */
static void set_up(struct table *table, const void *data G_GNUC_UNUSED) {
    g_assert_true(rule_parse(&table->rule, "20/s", NULL));
    rule_configure(&table->rule, ALGORITHM_BUCKET, AMOUNT_ONE, 0);
    g_assert_cmpint(ask_at(table, 9, 0), ==, 15);
    LIST_CLEAR(table->ledger.waiters);
    g_assert_cmpint(ask_at(table, 1, 1), ==, 0);
    g_assert_cmpint(ask_at(table, 2, 2), ==, 0);
}

static void tear_down(struct table *table, const void *data G_GNUC_UNUSED) {
    ledger_clear(&table->ledger);
}

static void test_whole_turn(struct table *table, const void *data G_GNUC_UNUSED) {
    g_assert_cmpint(ask_at(table, 1, 510 * USEC_MS), ==, 9);
    g_assert_cmpuint(table->ledger.waiters.items[0].client, ==, 2);
}

static void test_woken_early(struct table *table, const void *data G_GNUC_UNUSED) {
    g_assert_cmpint(ask_at(table, 1, 100 * USEC_MS), ==, 2);
    g_assert_cmpuint(table->ledger.waiters.items[0].client, ==, 1);
}

static void test_end_of_a_burst(void) {
    struct table table = {0};
    g_assert_true(rule_parse(&table.rule, "40/10s", NULL));
    rule_configure(&table.rule, ALGORITHM_WINDOW, 0, 0);
    g_assert_cmpint(ask_at(&table, 9, 0), ==, ASKS);
    g_assert_cmpint(ask_at(&table, 9, 5 * USEC_SECOND), ==, 8);
    LIST_CLEAR(table.ledger.waiters);
    g_assert_cmpint(ask_at(&table, 1, 6 * USEC_SECOND), ==, 0);
    g_assert_cmpint(ask_at(&table, 1, 10 * USEC_SECOND), ==, ASKS);
    g_assert_cmpint(ask_at(&table, 1, 11 * USEC_SECOND), ==, 0);
    g_assert_cmpint(ask_at(&table, 2, 14 * USEC_SECOND), ==, 0);
    /* Eight are not half of a turn, so they cost it less than half of its wait. */
    g_assert_cmpint(ask_at(&table, 1, 15 * USEC_SECOND), ==, 8);
    g_assert_cmpuint(table.ledger.waiters.items[0].client, ==, 1);
    ledger_clear(&table.ledger);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add("/turns/whole-turn", struct table, NULL, set_up, test_whole_turn, tear_down);
    g_test_add("/turns/woken-early", struct table, NULL, set_up, test_woken_early, tear_down);
    g_test_add_func("/turns/end-of-a-burst", test_end_of_a_burst);
    return g_test_run();
}
