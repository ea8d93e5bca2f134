#include "output/stats.h"

#include "output/busiest.h"
#include "output/histogram.h"
#include "output_rig.h"

#include <event2/event.h>
#include <stdlib.h>
#include <string.h>

static void read_gauges(struct stats_gauges *gauges, void *calls) {
    ++*(int *)calls;
    *gauges = (struct stats_gauges){
        .queued = 3, .queue_high_water = 9, .input_complete = true, .bottleneck = "rate"};
}

static void count_job(struct stats *stats, const char *key, enum job_status status,
                      enum failure_class failure) {
    g_autofree char *own_key = g_strdup(key);
    stats_count_read(stats);
    stats_count_result(stats, &(struct result){.job = &(struct job){.key = own_key},
                                               .status = status,
                                               .outcome = &(struct outcome){.failure = failure}});
}

static void test_line(void) {
    struct rig rig;
    rig_start(&rig, RIG_FILE, LOG_LEVEL_NOTICE);
    int calls = 0;
    struct stats *stats =
        stats_new(rig.base, rig.streams, rig.log,
                  &(struct stats_options){.key_template = "{tenant}"}, read_gauges, &calls, NULL);
    stats_count_attempt(stats, 429, VERDICT_THROTTLED, 500, false);
    stats_count_attempt(stats, 0, VERDICT_UNSENT, 500, false);
    stats_count_attempt(stats, 200, VERDICT_SUCCESS, 41 * USEC_MS, true);
    stats_count_wait(stats, 2 * USEC_SECOND);
    stats_count_skipped(stats, 5);
    count_job(stats, "0123456789abcdef", STATUS_OK, FAILURE_NONE);
    count_job(stats, "acme", STATUS_OK, FAILURE_NONE);
    count_job(stats, "acme", STATUS_FAILED, FAILURE_CLIENT);
    count_job(stats, NULL, STATUS_NOT_RUN, FAILURE_NONE);
    g_assert_cmpint(stats_results(stats, STATUS_OK), ==, 2);
    g_assert_true(stats_finish(stats, NULL));
    stats_free(stats);
    g_assert_true(streams_close(rig.streams, NULL));
    rig_read(&rig);
    g_autoptr(GRegex) timing =
        g_regex_new("\"elapsed_s\":[0-9.]+,\"rate_per_s\":[0-9.]+", 0, 0, NULL);
    g_autofree char *line = g_regex_replace_literal(timing, rig.err->str, -1, 0, "TIMING", 0, NULL);
    rig_stop(&rig);
    g_assert_cmpstr(
        line, ==,
        "{\"jobs\":{\"read\":4,\"ok\":2,\"failed\":1,\"invalid\":0,\"expired\":0,\"unknown\":0,"
        "\"not_run\":1,\"skipped\":5,\"queued\":3,\"running\":0},\"input_complete\":true,"
        "\"attempts\":3,\"retries\":1,\"throttled\":1,\"errors\":{\"client\":1},"
        "\"http_status\":{\"200\":1,\"429\":1},TIMING,"
        "\"latency_ms\":{\"p50\":1,\"p95\":41,\"p99\":41,\"max\":41},\"limit_waits\":1,"
        "\"waited_ms\":2000,\"queue_high_water\":9,\"oldest_queued_ms\":0,\"bottleneck\":\"rate\","
        "\"stopped\":null,\"busiest_keys\":[{\"key\":\"acme\",\"jobs\":2,\"ok\":1},"
        "{\"key\":\"sha256:9f9f5111f7b2\",\"jobs\":1,\"ok\":1}]}\n");
}

static int count_lines(const GString *text) {
    int lines = 0;
    for (size_t i = 0; i < text->len; i++) {
        lines += text->str[i] == '\n';
    }
    return lines;
}

static void test_destinations(void) {
    static const struct {
        const char *file;
        enum log_level level;
        bool periodic, ok;
        int out_lines, err_lines;
    } rows[] = {
        {NULL, LOG_LEVEL_NOTICE, false, true, 0, 1},
        {NULL, LOG_LEVEL_ERROR, false, true, 0, 0},
        {"-", LOG_LEVEL_ERROR, false, true, 1, 0},
        {"-", LOG_LEVEL_NOTICE, true, true, 3, 0},
        {"/dev/full", LOG_LEVEL_NOTICE, false, false, 0, 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        struct rig rig;
        rig_start(&rig, RIG_FILE, rows[i].level);
        const struct stats_options options = {rows[i].file, rows[i].periodic ? USEC_MS : 0, NULL};
        int calls = 0;
        struct stats *stats =
            stats_new(rig.base, rig.streams, rig.log, &options, read_gauges, &calls, NULL);
        while (rows[i].periodic && calls < 2) {
            event_base_loop(rig.base, EVLOOP_ONCE);
        }
        g_assert_true(stats_finish(stats, NULL) == rows[i].ok);
        stats_free(stats);
        g_assert_true(streams_close(rig.streams, NULL) == rows[i].ok);
        rig_read(&rig);
        g_assert_cmpint(count_lines(rig.out), ==, rows[i].out_lines);
        g_assert_cmpint(count_lines(rig.err), ==, rows[i].err_lines);
        rig_stop(&rig);
    }
}

static int by_duration(const void *a, const void *b) {
    return (*(const usec *)a > *(const usec *)b) - (*(const usec *)a < *(const usec *)b);
}

static void test_percentiles_within_one_percent(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int scale = 0; scale < 50; scale++) {
        g_autofree struct histogram *histogram = g_new0(struct histogram, 1);
        g_assert_cmpint(histogram_percentile(histogram, 50), ==, 0);
        usec durations[100];
        for (size_t i = 0; i < G_N_ELEMENTS(durations); i++) {
            durations[i] = (usec)g_rand_double_range(random, 0, (double)((usec)2 << scale));
            histogram_add(histogram, durations[i]);
        }
        qsort(durations, G_N_ELEMENTS(durations), sizeof *durations, by_duration);
        for (int percent = 1; percent <= 100; percent++) {
            const usec exact = durations[percent - 1];
            g_assert_cmpint(histogram_percentile(histogram, percent), >=, exact);
            g_assert_cmpint(histogram_percentile(histogram, percent), <=, exact + exact / 100);
        }
    }
}

/* Three busy keys appear only after 50,000 others have filled the table many times over. */
static void test_busiest_among_many(void) {
    enum {
        JOBS = 200000,
        BUSY = 3
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct busiest *busiest = busiest_new();
    int64_t exact[BUSY] = {0};
    for (int job = 0; job < JOBS; job++) {
        const bool is_busy = job > JOBS / 4 && g_rand_int_range(random, 0, 100) == 0;
        const int key = is_busy ? g_rand_int_range(random, 0, BUSY) : BUSY + job;
        g_autofree char *name = g_strdup_printf("%d", key);
        busiest_count(busiest, name, true);
        if (is_busy) {
            exact[key]++;
        }
    }
    g_autoptr(GPtrArray) all = busiest_top(busiest, JOBS);
    g_assert_cmpuint(all->len, <=, BUSIEST_TRACKED);
    for (guint i = 0; i < BUSY; i++) {
        const struct busy_key *entry = all->pdata[i];
        const gint64 key = g_ascii_strtoll(entry->key, NULL, 10);
        g_assert_cmpint(key, <, BUSY);
        g_assert_cmpint(entry->jobs, <=, exact[key]);
        g_assert_cmpint(entry->jobs + entry->missed, >=, exact[key]);
        g_assert_cmpint(entry->missed, <=, 2 * JOBS / BUSIEST_TRACKED);
    }
    busiest_free(busiest);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/stats/line", test_line);
    g_test_add_func("/stats/destinations", test_destinations);
    g_test_add_func("/stats/percentiles-within-one-percent", test_percentiles_within_one_percent);
    g_test_add_func("/stats/busiest-among-many", test_busiest_among_many);
    return g_test_run();
}
