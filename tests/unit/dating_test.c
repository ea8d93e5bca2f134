#include "exec/dating.h"

#include <glib.h>

static void test_requests(void) {
    struct dating *dating = dating_new(250);
    g_assert_cmpint(dating_of_request(dating, "a", 1000, 9000), ==, 1250);
    dating_note_reply(dating, "a", 0, 40);
    dating_note_reply(dating, "a", 0, 90);
    g_assert_cmpint(dating_of_request(dating, "a", 1000, 1090), ==, 1050);
    g_assert_cmpint(dating_of_request(dating, "a", 1000, 1010), ==, 1000);
    g_assert_cmpint(dating_of_request(dating, "a", 1000, 9000), ==, 1210);
    g_assert_cmpint(dating_of_request(dating, "b", 1000, 1090), ==, 1090);
    dating_free(dating);
}

static void test_commands(void) {
    struct dating *dating = dating_new(250);
    g_assert_cmpint(dating_of_command(dating, 1000, 9000), ==, 1250);
    dating_note_run(dating, 0, 100);
    dating_note_run(dating, 0, 200);
    dating_note_run(dating, 0, 100);
    g_assert_cmpint(dating_of_command(dating, 1000, 1200), ==, 1110);
    g_assert_cmpint(dating_of_command(dating, 1000, 1050), ==, 1000);
    g_assert_cmpint(dating_of_command(dating, 1000, 9000), ==, 1160);
    dating_free(dating);
}

static void test_the_first_to_start_are_dated_at_their_answers(void) {
    struct dating *dating = dating_new(250);
    for (int i = 0; i < 3; i++) {
        dating_note_run(dating, 1000, 1200);
        dating_note_reply(dating, "a", 1000, 1200);
    }
    g_assert_cmpint(dating_of_command(dating, 1000, 1200), ==, 1200);
    g_assert_cmpint(dating_of_call(dating, "a", 1000, 1200), ==, 1200);
    g_assert_cmpint(dating_of_call(dating, "a", 1200, 1410), ==, 1210);
    g_assert_cmpint(dating_of_request(dating, "a", 1000, 1200), ==, 1000);
    dating_free(dating);
}

static void test_the_quickest_is_trusted_as_far_as_the_runner_up_agrees(void) {
    struct dating *dating = dating_new(250);
    dating_note_reply(dating, "a", 0, 31);
    g_assert_cmpint(dating_of_call(dating, "a", 1000, 1040), ==, 1040);
    dating_note_reply(dating, "a", 100, 117);
    g_assert_cmpint(dating_of_call(dating, "a", 1000, 1040), ==, 1037);
    dating_note_reply(dating, "a", 200, 218);
    g_assert_cmpint(dating_of_call(dating, "a", 1000, 1040), ==, 1024);
    dating_note_reply(dating, "a", 300, 302);
    g_assert_cmpint(dating_of_call(dating, "a", 1000, 1040), ==, 1040);
    dating_free(dating);
}

static void test_no_cap_dates_as_sent(void) {
    struct dating *dating = dating_new(0);
    g_assert_cmpint(dating_of_request(dating, "a", 1000, 9000), ==, 1000);
    g_assert_cmpint(dating_of_command(dating, 1000, 9000), ==, 1000);
    dating_free(dating);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/dating/requests", test_requests);
    g_test_add_func("/dating/commands", test_commands);
    g_test_add_func("/dating/cold-start", test_the_first_to_start_are_dated_at_their_answers);
    g_test_add_func("/dating/few-answers",
                    test_the_quickest_is_trusted_as_far_as_the_runner_up_agrees);
    g_test_add_func("/dating/no-cap", test_no_cap_dates_as_sent);
    return g_test_run();
}
