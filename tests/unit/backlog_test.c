#include "input/backlog.h"

#include <string.h>

#define MANY 30000 /* Several times what stays in memory. */

static char **lines_of(int64_t seq) {
    g_autofree char *text = g_strdup_printf("A: %" G_GINT64_FORMAT "||B: b", seq);
    return g_strsplit(text, "|", -1);
}

/* The same for the same `seq`, with its own mix of fields and sizes. */
static struct job *sample_job(int64_t seq) {
    const uint64_t bits = (uint64_t)seq * 0x9e3779b97f4a7c15 >> 32;
    struct job *job = job_new(bits % 4);
    job->seq = seq;
    job->line = seq * 2;
    job->source = g_intern_static_string("list");
    job->repeat = bits % 3;
    char **strings[] = {&job->url,     &job->origin, &job->method, &job->cmd,
                        &job->problem, &job->id,     &job->meta,   &job->key};
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++) {
        *strings[i] = bits >> (i + 2) & 1 ? g_strnfill(bits % 23, (char)('a' + i)) : NULL;
    }
    job->headers = bits & 1 << 10 ? lines_of(seq) : NULL;
    job->credentials = bits & 1 << 11 ? lines_of(seq + 1) : NULL;
    job->argv = bits & 1 << 12 ? lines_of(seq + 2) : NULL;
    if (bits & 1 << 13) {
        const size_t size = bits % 97 ? bits % 9 : bits % 20000;
        job->body = g_bytes_new_take(g_malloc0(size), size);
    }
    if (bits & 1 << 14) {
        job->priority = -0.5 * (double)seq;
        job->deadline = seq + 1;
        job->timeout = seq + 2;
        job->read_at = seq + 3;
        cost_set(&job->cost, g_quark_from_static_string("tokens"), seq, NULL);
    }
    return job;
}

static void assert_same_lines(char **a, char **b) {
    g_assert_true(a && b ? g_strv_equal((const char *const *)a, (const char *const *)b) : a == b);
}

static void assert_same_strings(const struct job *a, const struct job *b) {
    g_assert_cmpstr(a->source, ==, b->source);
    g_assert_cmpstr(a->url, ==, b->url);
    g_assert_cmpstr(a->origin, ==, b->origin);
    g_assert_cmpstr(a->method, ==, b->method);
    g_assert_cmpstr(a->cmd, ==, b->cmd);
    g_assert_cmpstr(a->problem, ==, b->problem);
    g_assert_cmpstr(a->id, ==, b->id);
    g_assert_cmpstr(a->meta, ==, b->meta);
    g_assert_cmpstr(a->key, ==, b->key);
    assert_same_lines(a->headers, b->headers);
    assert_same_lines(a->credentials, b->credentials);
    assert_same_lines(a->argv, b->argv);
}

static struct job *get_intact(struct backlog *backlog, int64_t seq) {
    struct job *a = backlog_get(backlog, seq, NULL);
    struct job *b = sample_job(seq);
    g_assert_nonnull(a);
    assert_same_strings(a, b);
    g_assert_true(a->seq == seq && a->line == b->line);
    g_assert_true(a->kind == b->kind && a->repeat == b->repeat);
    g_assert_true(a->body && b->body ? g_bytes_equal(a->body, b->body) : a->body == b->body);
    g_assert_cmpfloat(a->priority, ==, b->priority);
    g_assert_cmpint(a->cost.requests, ==, b->cost.requests);
    for (size_t i = 0; i < COST_NAMED_MAX; i++) {
        g_assert_true(a->cost.units[i] == b->cost.units[i] && a->cost.named[i] == b->cost.named[i]);
    }
    g_assert_true(a->deadline == b->deadline && a->timeout == b->timeout);
    g_assert_cmpint(a->read_at, ==, b->read_at);
    job_free(b);
    return a;
}

static void take_any(struct backlog *backlog, GArray *waiting, GRand *random) {
    const guint index = (guint)g_rand_int_range(random, 0, (int)waiting->len);
    const int64_t seq = g_array_index(waiting, int64_t, index);
    struct job *job = get_intact(backlog, seq);
    g_assert_true(backlog_get(backlog, seq, NULL) == job);
    const int choice = g_rand_int_range(random, 0, 8); /* 1 leaves it pinned. */
    if (choice == 0) {
        backlog_release(backlog, job);
    } else if (choice > 1) {
        backlog_remove(backlog, job);
        g_array_remove_index_fast(waiting, index);
        g_assert_null(backlog_get(backlog, seq, NULL));
    }
}

/* Filling and draining in turn reuses blocks of the file, and at last the file itself. */
static void test_any_order(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GArray) waiting = g_array_new(false, false, sizeof(int64_t));
    struct backlog *backlog = backlog_new();
    int64_t seq = 0;
    static const guint low_marks[] = {1000, 0, 6000};
    for (size_t i = 0; i < G_N_ELEMENTS(low_marks); i++) {
        while (waiting->len < MANY / 2) {
            seq += g_rand_int_range(random, 0, 50) ? 1 : g_rand_int_range(random, 2, 200);
            g_assert_true(backlog_add(backlog, sample_job(seq), NULL));
            g_array_append_val(waiting, seq);
            if (g_rand_int_range(random, 0, 3) == 0) {
                take_any(backlog, waiting, random);
            }
        }
        while (waiting->len > low_marks[i]) {
            take_any(backlog, waiting, random);
        }
    }
    g_assert_null(backlog_get(backlog, seq + 1, NULL));
    backlog_free(backlog);
}

static void test_shared_body_stays_shared(void) {
    g_autoptr(GBytes) body = g_bytes_new_static("a=1", 3);
    struct backlog *backlog = backlog_new();
    for (int64_t seq = 1; seq <= MANY; seq++) {
        struct job *job = job_new(JOB_URL);
        job->seq = seq;
        job->body = g_bytes_ref(body);
        g_assert_true(backlog_add(backlog, job, NULL));
    }
    g_assert_true(backlog_get(backlog, MANY / 2, NULL)->body == body);
    backlog_free(backlog);
}

static void test_failed_write_loses_nothing(void) {
    if (!g_test_subprocess()) {
        g_setenv("TMPDIR", "/dev/null/none", true);
        g_test_trap_subprocess(NULL, 0, 0);
        g_unsetenv("TMPDIR");
        g_test_trap_assert_passed();
        return;
    }
    struct backlog *backlog = backlog_new();
    int failures = 0;
    for (int64_t seq = 1; seq <= MANY / 4; seq++) {
        g_autoptr(GError) error = NULL;
        if (!backlog_add(backlog, sample_job(seq), &error)) {
            g_assert_error(error, ERROR_DOMAIN, ERROR_WRITE);
            failures++;
        }
    }
    g_assert_cmpint(failures, >, 0);
    for (int64_t seq = 1; seq <= MANY / 4; seq++) {
        backlog_remove(backlog, get_intact(backlog, seq));
    }
    backlog_free(backlog);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/backlog/any-order", test_any_order);
    g_test_add_func("/backlog/shared-body-stays-shared", test_shared_body_stays_shared);
    g_test_add_func("/backlog/failed-write-loses-nothing", test_failed_write_loses_nothing);
    return g_test_run();
}
