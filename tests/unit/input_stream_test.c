/* Pipes, several files, shards, and lists too long to hold. */
#include "input/backlog.h"
#include "input_fixture.h"

#include <event2/event.h>
#include <malloc.h>
#include <string.h>
#include <unistd.h>

struct feed {
    struct event_base *base;
    struct input_options options;
    struct input *input;
    int writer;
    int wakeups;
};

static void count_wakeup(void *data) {
    struct feed *feed = data;
    feed->wakeups++;
}

static void feed_open(struct feed *feed) {
    int ends[2];
    g_assert_cmpint(pipe(ends), ==, 0);
    dup2(ends[0], STDIN_FILENO);
    close(ends[0]);
    feed->writer = ends[1];
    feed->base = event_base_new();
    feed->input = input_new(feed->base, &feed->options, count_wakeup, feed, NULL);
    g_assert_nonnull(feed->input);
}

/* Once the input waits, write `text`; NULL ends the pipe. */
static void feed_write(struct feed *feed, const char *text) {
    struct job *job = NULL;
    g_assert_cmpint(input_next(feed->input, &job, NULL), ==, INPUT_WAIT);
    if (text) {
        g_assert_cmpint(write(feed->writer, text, strlen(text)), ==, (gssize)strlen(text));
    } else {
        close(feed->writer);
    }
    feed->wakeups = 0;
    event_base_loop(feed->base, EVLOOP_ONCE);
    g_assert_cmpint(feed->wakeups, ==, 1);
}

static void expect_job(struct input *input, const char *target, int64_t line) {
    struct job *job = NULL;
    g_assert_cmpint(input_next(input, &job, NULL), ==, INPUT_JOB);
    g_assert_cmpstr(job->url ? job->url : job->cmd, ==, target);
    g_assert_cmpint(job->line, ==, line);
    job_free(job);
}

static void expect_end(struct input *input, bool complete) {
    struct job *job = NULL;
    g_assert_cmpint(input_next(input, &job, NULL), ==, INPUT_END);
    g_assert_cmpint(input_is_complete(input), ==, complete);
    input_free(input);
}

static void test_slow_commands(void) {
    struct feed feed = {0};
    feed_open(&feed);
    feed_write(&feed, "# soon\nec");
    feed_write(&feed, "ho a\necho b \\\n");
    expect_job(feed.input, "echo a", 2);
    feed_write(&feed, "c");
    feed_write(&feed, NULL);
    expect_job(feed.input, "echo b c", 3);
    expect_end(feed.input, true);
    event_base_free(feed.base);
}

static void test_slow_table(void) {
    struct feed feed = {.options = {.format = INPUT_CSV, .url = "http://h/{b}"}};
    feed_open(&feed);
    feed_write(&feed, "Title\n");
    feed_write(&feed, "a;b\n1;x\n2;\"y\n");
    expect_job(feed.input, "http://h/x", 3);
    feed_write(&feed, "z\"\n");
    expect_job(feed.input, "http://h/y%0Az", 4);
    feed_write(&feed, NULL);
    expect_end(feed.input, true);
    event_base_free(feed.base);
}

static void test_bad_start_of_pipe(void) {
    struct feed feed = {0};
    feed_open(&feed);
    feed_write(&feed, "12345\n");
    struct job *job = NULL;
    g_autoptr(GError) error = NULL;
    g_assert_cmpint(input_next(feed.input, &job, &error), ==, INPUT_ERROR);
    input_fixture_expect(error->message, "stdin: line 1 is neither*");
    expect_end(feed.input, false);
    close(feed.writer);
    event_base_free(feed.base);
}

static void test_several_files(void) {
    g_autofree char *urls = input_fixture_write("", "http://h/a", -1);
    g_autofree char *jobs = input_fixture_write("", "\n{\"cmd\":\"b\",\"priority\":1}", -1);
    struct input *input =
        input_new(NULL, &(struct input_options){.files = WORDS(urls)}, NULL, NULL, NULL);
    g_assert_false(input_wants_read_ahead(input));
    struct stat status;
    g_assert_true(stat(urls, &status) == 0 && input_reads_file(input, &status));
    g_assert_false(stat(jobs, &status) != 0 || input_reads_file(input, &status));
    input_free(input);

    const struct input_options both = {.files = WORDS(urls, jobs)};
    input = input_new(NULL, &both, NULL, NULL, NULL);
    g_assert_true(input_wants_read_ahead(input));
    expect_job(input, "http://h/a", 1);
    expect_job(input, "b", 2);
    expect_end(input, true);

    unlink(jobs);
    g_autoptr(GError) error = NULL;
    g_assert_null(input_new(NULL, &both, NULL, NULL, &error));
    g_assert_error(error, ERROR_DOMAIN, ERROR_USAGE);
    unlink(urls);
}

static char *numbered_urls(int from, int to) {
    GString *list = g_string_new(NULL);
    for (int i = from; i < to; i++) {
        g_string_append_printf(list, "http://h/%d\n", i);
    }
    return g_string_free(list, false);
}

static void test_shards(void) {
    g_autofree char *list = numbered_urls(0, 3000);
    g_autofree char *tail = numbered_urls(1000, 3000);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int shard = 1; shard <= 3; shard++) {
        const struct input_options options = {.shard = shard, .shards = 3};
        g_autofree char *part = input_fixture_read("", list, -1, options);
        g_autofree char *part_of_tail = input_fixture_read("", tail, -1, options);
        g_assert_true(g_str_has_suffix(part, part_of_tail));
        g_auto(GStrv) urls = g_strsplit(part, "\n", -1);
        g_assert_cmpuint(g_strv_length(urls), >, 900);
        for (char **url = urls; *url; url++) {
            g_assert_true(g_hash_table_add(seen, g_strdup(*url)));
        }
    }
    g_assert_cmpuint(g_hash_table_size(seen), ==, 3000);
}

static size_t heap_in_use(void) {
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static void test_memory_stays_flat(void) {
    enum {
        FEW = 20000,
        MANY = 500000,
        BYTES_PER_JOB = 4
    };
    if (heap_in_use() == 0) {
        g_test_skip("this allocator keeps no count");
        return;
    }
    g_autofree char *list = numbered_urls(0, MANY);
    g_autofree char *path = input_fixture_write("", list, -1);
    const struct input_options options = {.files = WORDS(path), .per_host = true};
    struct input *input = input_new(NULL, &options, NULL, NULL, NULL);
    struct backlog *backlog = backlog_new();
    size_t early = 0;
    for (int count = 1; count <= MANY; count++) {
        struct job *job = NULL;
        g_assert_cmpint(input_next(input, &job, NULL), ==, INPUT_JOB);
        g_assert_true(backlog_add(backlog, job, NULL));
        early = count == FEW ? heap_in_use() : early;
    }
    g_assert_cmpuint(heap_in_use(), <, early + (size_t)MANY * BYTES_PER_JOB);
    backlog_free(backlog);
    expect_end(input, true);
    unlink(path);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/input/slow-commands", test_slow_commands);
    g_test_add_func("/input/slow-table", test_slow_table);
    g_test_add_func("/input/bad-start-of-pipe", test_bad_start_of_pipe);
    g_test_add_func("/input/several-files", test_several_files);
    g_test_add_func("/input/shards", test_shards);
    g_test_add_func("/input/memory-stays-flat", test_memory_stays_flat);
    return g_test_run();
}
