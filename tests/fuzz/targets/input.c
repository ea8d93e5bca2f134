/* A line of four digits, which pick the format, use, encoding and first row; then the list. */
#include "input/input.h"

#include "../fuzz.h"
#include "job/url.h"

#include <string.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define USE(...) (&(const struct input_options){__VA_ARGS__})
#define ORIGIN "https://example.com"

static const struct input_options *const uses[] = {
    USE(.per_host = true),
    USE(.url = ORIGIN "/{}"),
    USE(.url = ORIGIN "/{a}?q={b}", .headers = WORDS("X-Item: {a}"), .data = "a={a}"),
    USE(.url = ORIGIN "/", .data_json = "{\"a\":{a},\"b\":\"{b.0}\"}"),
    USE(.command = WORDS("echo", "{1}", "{#}"), .key = "{2}"),
    USE(.key = "{a}", .priority = "{b}", .costs = WORDS("tokens={b}"), .shard = 1, .shards = 2),
    USE(.command = WORDS("echo"), .nul_separated = true),
};

static const char *const encodings[] = {NULL, "UTF-16LE", "windows-1252"};

static void check_headers(char **headers) {
    for (; headers && *headers; headers++) {
        g_assert_null(strpbrk(*headers, "\r\n"));
    }
}

static void check_request(const struct job *job, const struct input_options *options) {
    g_autofree char *origin = url_origin(job->url, NULL);
    g_assert_nonnull(origin);
    g_assert_cmpstr(job->origin, ==, origin);
    g_assert_true(!options->url || strcmp(origin, ORIGIN) == 0);
    g_assert_true(!job->method || !strpbrk(job->method, " \r\n"));
    check_headers(job->headers);
    check_headers(job->credentials);
    if (options->data_json) {
        g_assert_true(fuzz_is_json(g_bytes_get_data(job->body, NULL), g_bytes_get_size(job->body)));
    }
}

static void check_job(const struct job *job, const struct input_options *options) {
    g_assert_true(!job->id || fuzz_is_json(job->id, strlen(job->id)));
    g_assert_true(!job->meta || fuzz_is_json(job->meta, strlen(job->meta)));
    g_assert_true(job->cost.requests >= 0 && job->cost.requests <= AMOUNT_MAX);
    switch (job->kind) {
    case JOB_URL:
        check_request(job, options);
        break;
    case JOB_SHELL:
        g_assert_true(job->cmd && !options->url && !options->command);
        break;
    case JOB_ARGV:
        g_assert_true(job->argv && job->argv[0]);
        g_assert_true(!options->command || strcmp(job->argv[0], options->command[0]) == 0);
        break;
    case JOB_INVALID:
        g_assert_nonnull(job->problem);
        break;
    }
}

void fuzz_input(const char *data, size_t size) {
    g_autofree char *choices = fuzz_take_line(&data, &size);
    if (strspn(choices, "0123456789") < 4) {
        return;
    }
    struct input_options options = *uses[(size_t)(choices[1] - '0') % G_N_ELEMENTS(uses)];
    options.format = (enum input_format)((choices[0] - '0') % (INPUT_TSV + 1));
    options.encoding = encodings[(size_t)(choices[2] - '0') % G_N_ELEMENTS(encodings)];
    options.first_row = (enum input_first_row)((choices[3] - '0') % (INPUT_FIRST_ROW_DATA + 1));
    options.files = WORDS("list");
    fuzz_write_file("list", data, size);

    GError *error = NULL;
    struct input *input = input_new(NULL, &options, NULL, NULL, &error);
    if (!fuzz_outcome(input, &error)) {
        return;
    }
    struct job *job = NULL;
    enum input_status status;
    for (int64_t seq = 1; (status = input_next(input, &job, &error)) != INPUT_END;) {
        g_assert_cmpint(status, !=, INPUT_WAIT);
        if (fuzz_outcome(status == INPUT_JOB, &error)) {
            g_assert_cmpint(job->seq, ==, seq++);
            check_job(job, &options);
            job_free(job);
        }
    }
    input_free(input);
}
