#include "output/report/page.h"

#include <string.h>

#define BEGAN USEC_DAY

static void add(struct digest *digest, struct events_item item) {
    g_autoptr(GString) line = g_string_new(NULL);
    item.time += BEGAN;
    events_format(line, &item);
    g_assert_true(digest_add_line(digest, line->str, line->len, 1, NULL));
}

static int64_t fullest(const int64_t *times, const int *keys, int count, int64_t period) {
    int64_t most = 0;
    for (int last = 0; last < count; last++) {
        int64_t inside = 0;
        for (int i = 0; i <= last; i++) {
            inside += times[last] - times[i] < period && (!keys || keys[i] == keys[last]);
        }
        most = MAX(most, inside);
    }
    return most;
}

static void test_fullest_window_survives_any_length(void) {
    enum {
        STARTS = 300,
        PERIOD_MS = 700
    };
    static const char *const names[] = {"a", "b", "c"};
    const struct job job = JOB_DEFAULTS;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int longest_gap = 2; longest_gap < 1000000; longest_gap *= 4) {
        struct digest *digest = digest_new();
        const struct events_quota rate = {.from = "options",
                                          .limit = AMOUNT_ONE,
                                          .period = PERIOD_MS * USEC_MS,
                                          .algorithm = "window",
                                          .is_per_key = true};
        add(digest, (struct events_item){.kind = EVENTS_QUOTA, .quota = &rate});
        int64_t times[STARTS];
        int keys[STARTS];
        for (int i = 0; i < STARTS; i++) {
            times[i] = (i > 0 ? times[i - 1] : 0) + g_rand_int_range(random, 0, longest_gap);
            keys[i] = g_rand_int_range(random, 0, G_N_ELEMENTS(names));
            add(digest, (struct events_item){.kind = EVENTS_STARTED,
                                             .time = times[i] * USEC_MS,
                                             .job = &job,
                                             .key = names[keys[i]]});
        }
        g_assert_cmpint((int64_t)timeline_highest(&digest->timeline, SERIES_WINDOW), ==,
                        fullest(times, NULL, STARTS, 1000));
        g_assert_cmpint((int64_t)timeline_highest(&digest->timeline, SERIES_WINDOW + 1), ==,
                        fullest(times, keys, STARTS, PERIOD_MS));
        digest_free(digest);
    }
}

static void test_a_pause_covers_its_slots(void) {
    struct digest *digest = digest_new();
    add(digest,
        (struct events_item){.kind = EVENTS_LIMITED, .reason = "quota", .wait = USEC_MINUTE});
    add(digest, (struct events_item){.kind = EVENTS_STORE_UP, .time = 2 * USEC_MINUTE});
    const struct timeline *timeline = &digest->timeline;
    for (size_t slot = 0; slot < timeline->used; slot++) {
        g_assert_cmpint(timeline->values[SERIES_PAUSE][slot] > 0, ==,
                        (int64_t)slot * timeline->slot_ms < 60000);
    }
    digest_free(digest);
}

static void test_absurd_numbers_still_draw(void) {
    static const char *const lines[] = {
        "\"quota:updated\",\"time_ms\":5,\"period_ms\":1e14,\"limit\":1e14,\"algorithm\":\"\","
        "\"per_key\":false",
        "\"quota:updated\",\"time_ms\":5,\"period_ms\":0,\"limit\":0,\"algorithm\":\"\",\"per_"
        "key\":true",
        "\"rate:limited\",\"time_ms\":9,\"wait_ms\":1e14,\"reason\":\"\"",
        "\"request:started\",\"time_ms\":1e14,\"cost\":1e14",
        "\"request:failed\",\"time_ms\":1e14,\"status\":\"\",\"duration_ms\":1e14,\"cmd\":[1]",
        "\"request:started\",\"time_ms\":1e300",
    };
    struct digest *digest = digest_new();
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_autofree char *line =
            g_strdup_printf("{\"event\":%s,\"seq\":1,\"queued\":1e14}", lines[i]);
        digest_add_line(digest, line, strlen(line), 1, NULL);
    }
    g_autoptr(GString) page = g_string_new(NULL);
    page_write(page, digest, "\xff");
    g_assert_cmpint(digest->unreadable, ==, 1);
    g_assert_true(g_utf8_validate(page->str, -1, NULL));
    g_assert_null(strstr(page->str, "nan"));
    g_assert_cmpuint(page->len, <, 100000);
    digest_free(digest);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/digest/fullest-window", test_fullest_window_survives_any_length);
    g_test_add_func("/digest/pause-covers-its-slots", test_a_pause_covers_its_slots);
    g_test_add_func("/digest/absurd-numbers", test_absurd_numbers_still_draw);
    return g_test_run();
}
