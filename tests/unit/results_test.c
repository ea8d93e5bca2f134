#include "output/results.h"

#include "output/outlet.h"
#include "output_rig.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* Beyond what a capture keeps in memory. */
#define LARGE 300000

struct run {
    struct rig rig;
    struct results *results;
    enum job_kind kind;
    int changes;
    int errors;
};

static void on_change(const GError *error, void *data) {
    struct run *run = data;
    run->changes++;
    run->errors += error != NULL;
}

static void start(struct run *run, enum rig_reader reader, struct results_options options) {
    *run = (struct run){.kind = JOB_SHELL};
    rig_start(&run->rig, reader, LOG_LEVEL_NOTICE);
    run->results = results_new(run->rig.streams, run->rig.log, &options, on_change, run, NULL);
}

static void stop(struct run *run) {
    results_free(run->results);
    rig_stop(&run->rig);
}

static void finish(struct run *run) {
    while (!results_finish(run->results)) {
        for (const int seen = run->changes; run->changes == seen;) {
            rig_read(&run->rig);
            rig_turn(&run->rig);
        }
    }
    rig_read(&run->rig);
}

static void append_output(GString *out, int64_t seq, size_t size) {
    enum {
        LINE = 100
    };
    char line[LINE + 1];
    g_snprintf(line, sizeof line, "%-*" G_GINT64_FORMAT "\n", LINE - 1, seq);
    for (size_t done = 0; done < size; done += LINE) {
        g_string_append_len(out, line, (gssize)MIN(size - done, LINE));
    }
}

static bool add(struct run *run, int64_t seq, size_t size, GError **error) {
    g_autoptr(GString) output = g_string_new(NULL);
    append_output(output, seq, size);
    const struct job job = {.seq = seq, .kind = run->kind, .cmd = (char[]){"tool"}};
    struct outcome outcome = {.exited = true};
    g_assert_true(capture_append(&outcome.out, output->str, output->len, NULL));
    const bool ok =
        results_add(run->results, &(struct result){&job, STATUS_OK, 1, 0, &outcome, 0}, error);
    outcome_clear(&outcome);
    return ok;
}

static void assert_output(const struct run *run, const GString *expected) {
    g_assert_cmpuint(run->rig.out->len, ==, expected->len);
    g_assert_true(g_string_equal(run->rig.out, expected));
}

static int open_descriptors(void) {
    g_autoptr(GDir) dir = g_dir_open("/proc/self/fd", 0, NULL);
    int count = 0;
    while (g_dir_read_name(dir)) {
        count++;
    }
    return count;
}

static void check_random_run(enum rig_reader reader, bool keep_order, guint32 seed) {
    enum {
        JOBS = 150
    };
    static const int size_limits[] = {1, 100, 100, 100, 5000, 5000, 100000, 2 * LARGE};
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    int order[JOBS];
    size_t sizes[JOBS];
    for (int i = 0; i < JOBS; i++) {
        const int other = g_rand_int_range(random, seed % 2 ? 0 : MAX(i - 9, 0), i + 1);
        order[i] = other == i ? i : order[other];
        order[other] = i;
        const int limit = size_limits[g_rand_int_range(random, 0, G_N_ELEMENTS(size_limits))];
        sizes[i] = (size_t)g_rand_int_range(random, 0, limit);
    }

    struct run run;
    start(&run, reader, (struct results_options){.keep_order = keep_order});
    g_autoptr(GString) expected = g_string_new(NULL);
    for (int i = 0; i < JOBS; i++) {
        g_assert_true(add(&run, order[i] + 1, sizes[order[i]], NULL));
        const int printed = keep_order ? i : order[i];
        append_output(expected, printed + 1, sizes[printed]);
        while (g_rand_boolean(random)) {
            rig_read(&run.rig);
            rig_turn(&run.rig);
        }
    }
    g_assert_false(fcntl(STDOUT_FILENO, F_GETFL) & O_NONBLOCK);
    finish(&run);
    while (run.rig.out->len < expected->len && reader == RIG_TERMINAL) {
        rig_read(&run.rig);
    }
    assert_output(&run, expected);
    stop(&run);
}

static void test_whole_once_and_in_order(void) {
    static const enum rig_reader readers[] = {RIG_FILE, RIG_PIPE, RIG_SOCKET, RIG_TERMINAL};
    const int descriptors = open_descriptors();
    for (guint32 seed = 0; seed < 16; seed++) {
        g_test_message("seed %u", seed);
        check_random_run(readers[seed / 4], seed % 4 >= 2, seed);
    }
    g_assert_cmpint(open_descriptors(), ==, descriptors);
}

static void test_written_without_being_asked(void) {
    struct run run;
    start(&run, RIG_PIPE, (struct results_options){0});
    run.kind = JOB_URL; /* Only replies are written in batches. */
    for (int seq = 1; seq <= 100; seq++) {
        g_assert_true(add(&run, seq, 100, NULL));
    }
    rig_read(&run.rig);
    g_assert_cmpuint(run.rig.out->len, ==, 0);
    /* It returns only when no timer is left. */
    event_base_dispatch(run.rig.base);
    rig_read(&run.rig);
    g_assert_cmpuint(run.rig.out->len, ==, 10000);
    stop(&run);
}

static void test_slow_reader_backs_up(void) {
    struct run run;
    start(&run, RIG_PIPE, (struct results_options){0});
    int seq = 0;
    while (!results_backed_up(run.results)) {
        g_assert_true(add(&run, ++seq, 1000, NULL));
        g_assert_cmpint(seq, <, 2000);
    }
    const int descriptors = open_descriptors();
    for (int i = 0; i < 40; i++) {
        g_assert_true(add(&run, ++seq, LARGE, NULL));
    }
    g_assert_cmpint(open_descriptors(), <, descriptors + 10);
    while (run.changes == 0) {
        rig_read(&run.rig);
        rig_turn(&run.rig);
    }
    g_assert_false(results_backed_up(run.results));
    finish(&run);
    g_assert_cmpuint(run.rig.out->len, ==, (size_t)(seq - 40) * 1000 + 40 * LARGE);
    stop(&run);
}

static void test_slow_first_job(void) {
    enum {
        JOBS = 30000
    };
    struct run run;
    start(&run, RIG_FILE, (struct results_options){.keep_order = true});
    const int descriptors = open_descriptors();
    g_autoptr(GString) expected = g_string_new(NULL);
    append_output(expected, 1, 5);
    for (int seq = 2; seq <= JOBS; seq++) {
        const size_t size = seq % 1000 == 0 ? LARGE : 50;
        g_assert_true(add(&run, seq, size, NULL));
        append_output(expected, seq, size);
    }
    g_assert_cmpint(open_descriptors(), <, descriptors + 10);
    g_assert_false(results_backed_up(run.results));
    g_assert_true(add(&run, 1, 5, NULL));
    event_base_dispatch(run.rig.base);
    rig_read(&run.rig);
    assert_output(&run, expected);
    g_assert_cmpint(open_descriptors(), ==, descriptors);
    stop(&run);
}

static void test_missing_job_loses_no_other(void) {
    struct run run;
    start(&run, RIG_FILE, (struct results_options){.keep_order = true});
    g_assert_true(add(&run, 5000, 5, NULL) && add(&run, 2, 2, NULL));
    finish(&run);
    g_assert_cmpstr(run.rig.out->str, ==, "2 5000 ");
    stop(&run);
}

static void test_messages_stay_out_of_records(void) {
    struct run run;
    start(&run, RIG_SHARED_PIPE, (struct results_options){0});
    g_assert_true(add(&run, 1, LARGE + 1, NULL));
    log_verbose(run.rig.log, "hidden");
    log_notice(run.rig.log, "token=%s", "s \x1b[2J\né\xff");
    g_assert_true(add(&run, 2, 100, NULL));
    finish(&run);
    g_autoptr(GString) expected = g_string_new(NULL);
    append_output(expected, 1, LARGE + 1);
    g_string_append(expected, "\nratelim: token=REDACTED \\x1b[2J\\né\\xff\n");
    append_output(expected, 2, 100);
    assert_output(&run, expected);
    stop(&run);
}

static void test_failures_are_named(void) {
    struct run run;
    start(&run, RIG_FILE, (struct results_options){0});
    struct job job = {
        .seq = 1, .source = "list", .line = 3, .kind = JOB_SHELL, .cmd = (char[]){"tool"}};
    struct outcome outcome = {0};
    outcome_fail(&outcome, FAILURE_EXIT, "exit status 2");
    g_assert_true(capture_append(&outcome.err, "oops", 4, NULL));
    g_assert_true(
        results_add(run.results, &(struct result){&job, STATUS_FAILED, 1, 0, &outcome, 0}, NULL));
    g_assert_true(
        results_add(run.results, &(struct result){&job, STATUS_NOT_RUN, 0, 0, &outcome, 0}, NULL));
    job.kind = JOB_INVALID;
    job.problem = (char[]){"not a URL"};
    g_assert_true(results_preview(run.results, &job, NULL));
    g_assert_true(streams_close(run.rig.streams, NULL));
    rig_read(&run.rig);
    g_assert_cmpstr(run.rig.err->str, ==,
                    "oops\nratelim: list:3: tool: exit status 2\nratelim: list:3: not a URL\n");
    outcome_clear(&outcome);
    stop(&run);
}

static void check_write_failure(struct run *run, enum error_code code, const char *message) {
    run->kind = JOB_URL; /* A reply is written later, so the failure comes from the loop. */
    g_assert_true(add(run, 1, 10, NULL));
    event_base_dispatch(run->rig.base);
    g_assert_cmpint(run->errors, ==, 1);
    g_autoptr(GError) error = NULL;
    g_assert_false(add(run, 2, LARGE, &error));
    g_assert_error(error, ERROR_DOMAIN, (int)code);
    g_assert_cmpstr(error->message, ==, message);
    g_assert_true(results_finish(run->results));
    event_base_dispatch(run->rig.base);
    g_assert_cmpint(run->errors, ==, 1);
    g_assert_false(streams_close(run->rig.streams, NULL));
    stop(run);
}

static void test_closed_pipe(void) {
    struct run run;
    start(&run, RIG_PIPE, (struct results_options){0});
    close(run.rig.out_fd);
    run.rig.out_fd = -1;
    check_write_failure(&run, ERROR_PIPE, "cannot write to standard output: Broken pipe");
}

static void test_full_disk(void) {
    struct run run;
    start(&run, RIG_FULL_DISK, (struct results_options){0});
    check_write_failure(&run, ERROR_WRITE,
                        "cannot write to standard output: No space left on device");
    start(&run, RIG_FILE, (struct results_options){.file = "/dev/full"});
    check_write_failure(&run, ERROR_WRITE, "cannot write to /dev/full: No space left on device");
}

static void test_full_spool(void) {
    struct run run;
    start(&run, RIG_PIPE, (struct results_options){.keep_order = true});
    struct rlimit usual;
    g_assert_no_errno(getrlimit(RLIMIT_FSIZE, &usual));
    signal(SIGXFSZ, SIG_IGN);
    g_assert_no_errno(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100000, usual.rlim_max}));
    g_autoptr(GError) error = NULL;
    for (int seq = 2; add(&run, seq, 10000, &error); seq++) {
        g_assert_cmpint(seq, <, 1000);
    }
    g_assert_no_errno(setrlimit(RLIMIT_FSIZE, &usual));
    g_assert_error(error, ERROR_DOMAIN, ERROR_WRITE);
    event_base_dispatch(run.rig.base);
    g_assert_cmpint(run.errors, ==, 1);
    g_assert_true(results_finish(run.results));
    stop(&run);
}

static void test_forced_stop(void) {
    static const enum rig_reader readers[] = {RIG_FILE, RIG_SHARED_PIPE};
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
        struct run run;
        start(&run, readers[i], (struct results_options){.keep_order = true});
        g_assert_true(add(&run, 1, 10 * LARGE, NULL) && add(&run, 4, LARGE, NULL));
        results_abandon(run.results);
        g_assert_true(add(&run, 3, LARGE, NULL));
        g_assert_true(results_finish(run.results));
        log_error(run.rig.log, "stopped");
        g_assert_true(streams_close(run.rig.streams, NULL));
        rig_read(&run.rig);
        g_assert_true((run.rig.out->len == 12 * LARGE) == (readers[i] == RIG_FILE));
        stop(&run);
    }
}

static void test_one_sink_per_file(void) {
    struct rig rig;
    rig_start(&rig, RIG_FILE, LOG_LEVEL_NOTICE);
    const struct sink *out = streams_find(rig.streams, "-");
    g_assert_nonnull(out);
    g_assert_true(streams_open(rig.streams, "/dev/stdout", NULL) == out);
    g_assert_true(streams_open(rig.streams, "/dev/stderr", NULL) == streams_stderr(rig.streams));
    g_assert_true(out != streams_stderr(rig.streams));
    g_autoptr(GError) error = NULL;
    g_assert_null(streams_open(rig.streams, "/dev/null/out", &error));
    g_assert_error(error, ERROR_DOMAIN, ERROR_WRITE);
    rig_stop(&rig);
}

static void test_pipe_that_cannot_be_reopened(void) {
    int ends[2];
    g_assert_no_errno(pipe(ends));
    const struct outlet outlet = {OUTLET_POLLED, ends[1]};
    static const char data[LARGE];
    ssize_t total = 0;
    for (ssize_t count; (count = outlet_write(&outlet, data, LARGE)) > 0;) {
        total += count;
    }
    g_assert_cmpint(errno, ==, EAGAIN);
    g_assert_cmpint(total, ==, fcntl(ends[0], F_GETPIPE_SZ));
    close(ends[0]);
    close(ends[1]);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/results/whole-once-and-in-order", test_whole_once_and_in_order);
    g_test_add_func("/results/written-without-being-asked", test_written_without_being_asked);
    g_test_add_func("/results/slow-reader-backs-up", test_slow_reader_backs_up);
    g_test_add_func("/results/slow-first-job", test_slow_first_job);
    g_test_add_func("/results/missing-job-loses-no-other", test_missing_job_loses_no_other);
    g_test_add_func("/results/messages-stay-out-of-records", test_messages_stay_out_of_records);
    g_test_add_func("/results/failures-are-named", test_failures_are_named);
    g_test_add_func("/results/closed-pipe", test_closed_pipe);
    g_test_add_func("/results/full-disk", test_full_disk);
    g_test_add_func("/results/full-spool", test_full_spool);
    g_test_add_func("/results/forced-stop", test_forced_stop);
    g_test_add_func("/results/one-sink-per-file", test_one_sink_per_file);
    g_test_add_func("/results/pipe-that-cannot-be-reopened", test_pipe_that_cannot_be_reopened);
    return g_test_run();
}
