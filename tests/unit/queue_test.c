/* Which job goes next, and what follows an attempt. */
#include "sched/queue.h"
#include "sched/retry.h"

static struct lane *add(struct queue *queue, const char *key, const char *origin, double priority,
                        int64_t seq) {
    struct lane *lane = queue_lane(queue, key, origin, "", 0);
    queue_add(queue, lane, priority, seq);
    return lane;
}

static void assert_order(struct queue *queue, const char *expected) {
    g_autoptr(GString) order = g_string_new("");
    struct pick pick;
    while (queue_take(queue, &pick)) {
        g_string_append_printf(order, "%d", (int)pick.entry.seq);
        queue_release(&pick);
    }
    g_assert_cmpstr(order->str, ==, expected);
}

static void test_priority_then_turns_then_input(void) {
    struct queue *queue = queue_new();
    add(queue, "a", "x", 0, 1);
    add(queue, "a", "y", 0, 2);
    add(queue, "a", "x", 0, 3);
    add(queue, "b", "x", 0, 4);
    add(queue, "b", "x", 0, 5);
    add(queue, "c", "x", 1, 6);
    assert_order(queue, "614253");
    queue_free(queue);
}

static void test_blocks_reach_as_far_as_they_say(void) {
    static const char *const passing[] = {
        [REACH_LANE] = "23", [REACH_KEY] = "3", [REACH_TOTAL] = ""};
    static const char *const later[] = {
        [REACH_LANE] = "1", [REACH_KEY] = "12", [REACH_TOTAL] = "132"};
    for (enum reach reach = REACH_LANE; reach <= REACH_TOTAL; reach++) {
        struct queue *queue = queue_new();
        struct lane *lane = add(queue, "a", "x", 0, 1);
        add(queue, "a", "y", 0, 2);
        add(queue, "b", "x", 0, 3);
        queue_block(queue, lane, reach, (struct block){.until = 100, .hopeless = true});
        g_assert_cmpint(queue_is_hopeless(queue), ==, reach == REACH_TOTAL);
        queue_advance(queue, 99);
        assert_order(queue, passing[reach]);
        g_assert_true(queue_is_hopeless(queue));
        g_assert_cmpint(queue_next_change(queue), ==, 100);
        queue_advance(queue, 100);
        assert_order(queue, later[reach]);
        queue_free(queue);
    }
}

static void test_requeueing(void) {
    struct queue *queue = queue_new();
    for (int seq = 1; seq <= 4; seq++) {
        add(queue, "", "x", 0, seq);
    }
    struct pick picks[3];
    for (size_t i = 0; i < G_N_ELEMENTS(picks); i++) {
        g_assert_true(queue_take(queue, &picks[i]));
    }
    queue_give_back(queue, &picks[2]);
    queue_again(queue, &picks[0], picks[0].lane, true);
    queue_defer(queue, &picks[1], 50);
    assert_order(queue, "341");
    queue_advance(queue, 50);
    assert_order(queue, "2");
    queue_free(queue);
}

static void test_any_priorities_come_out_sorted(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct queue *queue = queue_new();
    for (int seq = 1; seq <= 20000; seq++) {
        g_autofree char *origin = g_strdup_printf("%d", g_rand_int_range(random, 0, 3000));
        add(queue, "", origin, g_rand_int_range(random, 0, 4), seq);
    }
    struct pick pick;
    struct entry last = {.priority = 4};
    int count = 0;
    for (; queue_take(queue, &pick); count++) {
        g_assert_true(pick.entry.priority < last.priority ||
                      (pick.entry.priority == last.priority && pick.entry.seq > last.seq));
        last = pick.entry;
    }
    g_assert_cmpint(count, ==, 20000);
    queue_free(queue);
}

static void test_plain_list_takes_one_entry(void) {
    struct queue *queue = queue_new();
    const struct lane *lane = add(queue, "", "x", 0, 1);
    for (int seq = 2; seq <= 10000; seq++) {
        add(queue, "", "x", 0, seq);
    }
    g_assert_cmpuint(lane->entries.count, ==, 1);
    queue_free(queue);
}

static void test_retries_double_and_run_out(void) {
    const struct retry_options options = {.retries = 2, .delay = USEC_SECOND};
    const struct lane lane = {0};
    struct retry_record record = {0};
    g_assert_cmpint(retry_decide(&record, &options, VERDICT_THROTTLED, &lane, 0).action, ==,
                    RETRY_REQUEUE);
    g_assert_cmpint(retry_decide(&record, &options, VERDICT_UNKNOWN, &lane, 0).action, ==,
                    RETRY_FINISH);
    g_assert_cmpint(retry_decide(&record, &options, VERDICT_TRANSIENT, &lane, 0).delay, ==,
                    USEC_SECOND);
    g_assert_cmpint(retry_decide(&record, &options, VERDICT_UNSENT, &lane, 1).delay, ==,
                    3 * USEC_SECOND);
    g_assert_cmpint(retry_decide(&record, &options, VERDICT_TRANSIENT, &lane, 0).action, ==,
                    RETRY_FINISH);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/queue/order", test_priority_then_turns_then_input);
    g_test_add_func("/queue/blocks", test_blocks_reach_as_far_as_they_say);
    g_test_add_func("/queue/requeueing", test_requeueing);
    g_test_add_func("/queue/sorted", test_any_priorities_come_out_sorted);
    g_test_add_func("/queue/compact", test_plain_list_takes_one_entry);
    g_test_add_func("/retry/backoff", test_retries_double_and_run_out);
    return g_test_run();
}
