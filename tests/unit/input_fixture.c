#include "input_fixture.h"

#include <string.h>
#include <unistd.h>

char *input_fixture_write(const char *suffix, const char *content, gssize length) {
    g_autofree char *pattern = g_strconcat("ratelim-XXXXXX", suffix, NULL);
    char *path = NULL;
    const int fd = g_file_open_tmp(pattern, &path, NULL);
    const size_t size = length < 0 ? strlen(content) : (size_t)length;
    g_assert_cmpint(write(fd, content, size), ==, (gssize)size);
    close(fd);
    return path;
}

static void add_text(GString *out, const char *label, const char *text) {
    if (text) {
        g_string_append_printf(out, "%s%s", label, text);
    }
}

static void add_list(GString *out, const char *label, char **items) {
    for (; items && *items; items++) {
        g_string_append_printf(out, "%s[%s]", label, *items);
    }
}

static void add_number(GString *out, const char *label, double number, double usual) {
    if (number != usual) {
        g_string_append_printf(out, " %s=%g", label, number);
    }
}

static void describe(GString *out, const struct job *job) {
    if (job->kind == JOB_INVALID) {
        g_string_append_printf(out, "%" G_GINT64_FORMAT "! %s", job->line, job->problem);
        return;
    }
    add_text(out, "", job->url);
    add_text(out, "$ ", job->cmd);
    add_list(out, "", job->argv);
    add_text(out, " method=", job->method);
    add_list(out, " ", job->headers);
    add_list(out, " secret", job->credentials);
    if (job->body) {
        g_string_append(out, " body=");
        g_string_append_len(out, g_bytes_get_data(job->body, NULL),
                            (gssize)g_bytes_get_size(job->body));
    }
    add_text(out, " id=", job->id);
    add_text(out, " meta=", job->meta);
    add_text(out, " key=", job->key);
    add_number(out, "priority", job->priority, 0);
    add_number(out, "cost", cost_units(job->cost.requests), 1);
    add_number(out, "tokens", cost_units(cost_get(&job->cost, g_quark_from_string("tokens"))), 0);
    add_number(out, "timeout", (double)job->timeout / USEC_SECOND, 0);
    add_number(out, "repeat", job->repeat, JOB_REPEAT_UNSAID);
    if (job->deadline != USEC_NEVER) {
        add_number(out, "deadline", (double)(job->deadline - job->read_at) / USEC_SECOND, 0);
    }
}

char *input_fixture_read(const char *suffix, const char *content, gssize length,
                         struct input_options options) {
    g_autofree char *path = input_fixture_write(suffix, content, length);
    options.files = WORDS(path);
    GString *out = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    struct input *input = input_new(NULL, &options, NULL, NULL, &error);
    struct job *job = NULL;
    for (int64_t seq = 1; input && input_next(input, &job, &error) == INPUT_JOB; seq++) {
        g_assert_cmpint(job->seq, ==, seq);
        g_string_append(out, seq > 1 ? "\n" : "");
        describe(out, job);
        job_free(job);
    }
    add_text(out, "error: ", error ? error->message : NULL);
    input_free(input);
    unlink(path);
    return g_string_free(out, false);
}

/* A `*` stays within one line, so that it cannot hide a job. */
void input_fixture_expect(const char *actual, const char *pattern) {
    g_autofree char *ascii_actual = g_strescape(actual, "\n");
    g_autofree char *ascii_pattern = g_strescape(pattern, "\n");
    g_autofree char *escaped = g_regex_escape_string(ascii_pattern, -1);
    g_autoptr(GString) regex = g_string_new(escaped);
    g_string_replace(regex, "\\*", "[^\n]*", 0);
    g_string_append(g_string_prepend(regex, "\\A"), "\\z");
    if (!g_regex_match_simple(regex->str, ascii_actual, 0, 0)) {
        g_test_message("expected:\n%s\nbut got:\n%s", ascii_pattern, ascii_actual);
        g_test_fail();
    }
}

void input_fixture_check(const char *suffix, const struct input_case *cases, size_t count) {
    for (size_t i = 0; i < count; i++) {
        g_autofree char *actual =
            input_fixture_read(suffix, cases[i].content, -1, cases[i].options);
        input_fixture_expect(actual, cases[i].expected);
    }
}
