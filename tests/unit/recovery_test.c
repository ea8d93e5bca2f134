/* Mending a ledger of 20 in ten seconds. Times are in seconds. */
#include "limit/recovery.h"

static usec time_of(int64_t seconds) {
    return USEC_DAY + seconds * USEC_SECOND;
}

static struct ledger new_ledger(void) {
    struct rule rule;
    g_assert_true(rule_parse(&rule, "20/10s", NULL));
    rule_configure(&rule, ALGORITHM_WINDOW, 0, 0);
    struct ledger ledger = {0};
    ledger_declare(&ledger, &(struct terms){.rules = &rule, .rule_count = 1}, 1, false);
    return ledger;
}

static void spend(struct ledger *ledger, int64_t count, int64_t at) {
    ledger_settle(ledger, &(struct cost){.requests = count * AMOUNT_ONE}, time_of(at));
}

/* Another client has grants that it has yet to date. */
static void hold(struct ledger *ledger, int64_t count, int64_t until) {
    struct holding *holding = ledger_holding(ledger, 2, SCOPE_DECLARED);
    holding->cost.requests = count * AMOUNT_ONE;
    holding->until = time_of(until);
}

/* When the first of the quota is back, after a loss at `now`. It frees both ledgers. */
static usec mend(struct ledger *found, struct ledger *remembered, int64_t now) {
    recovery_exhaust(found, remembered, USEC_SECOND, time_of(now));
    recovery_merge(found, remembered, 1, time_of(now));
    const usec ready =
        meter_ready_at(&found->limits.items[0].meter, 0, 0, AMOUNT_ONE, time_of(now));
    ledger_clear(found);
    ledger_clear(remembered);
    return ready;
}

static void test_known_spending_keeps_its_time(void) {
    struct ledger found = {0};
    struct ledger remembered = new_ledger();
    spend(&remembered, 15, 0);
    g_assert_cmpint(mend(&found, &remembered, 8), ==, time_of(10));
}

static void test_grants_in_a_snapshot_hide_no_later_ones(void) {
    struct ledger found = new_ledger();
    hold(&found, 20, 5);
    struct ledger remembered = new_ledger();
    spend(&remembered, 20, 11);
    g_assert_cmpint(mend(&found, &remembered, 12), ==, time_of(21));
}

/* They may have arrived at 0, and made room for others that were never seen. */
static void test_remembered_grants_hide_no_later_ones(void) {
    struct ledger found = {0};
    struct ledger remembered = new_ledger();
    hold(&remembered, 20, 5);
    g_assert_cmpint(mend(&found, &remembered, 12), ==, time_of(22));
}

static void test_rule_of_a_newcomer(void) {
    struct ledger found = new_ledger();
    struct ledger remembered = {0};
    g_assert_cmpint(mend(&found, &remembered, 0), ==, time_of(10));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/recovery/known-spending", test_known_spending_keeps_its_time);
    g_test_add_func("/recovery/grants-in-a-snapshot", test_grants_in_a_snapshot_hide_no_later_ones);
    g_test_add_func("/recovery/remembered-grants", test_remembered_grants_hide_no_later_ones);
    g_test_add_func("/recovery/rule-of-a-newcomer", test_rule_of_a_newcomer);
    return g_test_run();
}
