#include "output/format.h"

#include <jansson.h>
#include <string.h>

#define BYTES(literal) literal, sizeof(literal) - 1

static char url[] = "https://example.com/a";
static char secret_url[] = "https://example.com/a?token=s";

/* Takes the printout. */
static GString *render(struct printout *printout) {
    GString *out = g_string_new(NULL);
    size_t done = 0;
    for (size_t i = 0; i < printout->insert_count; i++) {
        struct insert *insert = &printout->inserts[i];
        g_string_append_len(out, printout->text->str + done, (gssize)(insert->position - done));
        done = insert->position;
        struct part *part = part_new(insert->role, &insert->capture, insert->start);
        while (!part_done(part)) {
            g_assert_true(part_step(part, out, NULL));
        }
        part_free(part);
    }
    g_string_append_len(out, printout->text->str + done, (gssize)(printout->text->len - done));
    printout_free(printout);
    return out;
}

static void assert_prints(struct printout *printout, const char *expected) {
    g_autoptr(GString) text = render(printout);
    g_assert_cmpstr(text->str, ==, expected);
}

static GString *render_reply(struct printout *(*format)(const struct result *), const char *type,
                             const char *body, size_t size) {
    const struct job job = {.seq = 1, .kind = JOB_URL, .url = url};
    struct outcome outcome = {.http_status = 200, .content_type = g_strdup(type)};
    g_assert_true(capture_append(&outcome.out, body, size, NULL));
    GString *text = render(format(&(struct result){&job, STATUS_OK, 1, 0, &outcome, 0}));
    outcome_clear(&outcome);
    return text;
}

static void test_bodies(void) {
    static const struct {
        const char *type, *body;
        size_t size;
        bool gains_newline;
        const char *member;
    } rows[] = {
        {"application/json", BYTES("{ \"n\": 1.10 }"), true, "\"body\":{\"n\":1.10}"},
        {"Application/JSON; charset=utf-8", BYTES("7\n"), false, "\"body\":7"},
        {"application/problem+json", BYTES("\xef\xbb\xbf[]"), true, "\"body\":[]"},
        {"application/json", BYTES("{\"n\":"), true, "\"body\":\"{\\\"n\\\":\""},
        {"application/json", BYTES(""), false, "\"body\":\"\""},
        {"application/json", BYTES("\"\xe9\""), true, "\"body_base64\":\"Iuki\""},
        {"application/x-ndjson", BYTES("1"), true, "\"body\":\"1\""},
        {"text/plain", BYTES("12"), true, "\"body\":\"12\""},
        {"text/html", BYTES("é\t\x1b\\\n"), false, "\"body\":\"é\\t\\u001b\\\\\\n\""},
        {"text/plain; charset=utf-16", BYTES("a\0"), false, "\"body_base64\":\"YQA=\""},
        {"application/octet-stream", BYTES("abc"), false, "\"body\":\"abc\""},
        {"image/png", BYTES("\x89PNG"), false, "\"body_base64\":\"iVBORw==\""},
        {NULL, BYTES("[1]"), true, "\"body\":[1]"},
        {NULL, BYTES("a\xc3"), false, "\"body_base64\":\"YcM=\""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GString) plain =
            render_reply(format_plain, rows[i].type, rows[i].body, rows[i].size);
        g_assert_cmpuint(plain->len, ==, rows[i].size + rows[i].gains_newline);
        g_assert_true(memcmp(plain->str, rows[i].body, rows[i].size) == 0);
        g_autoptr(GString) json =
            render_reply(format_json, rows[i].type, rows[i].body, rows[i].size);
        g_autofree char *expected = g_strconcat(rows[i].member, "}\n", NULL);
        g_assert_cmpstr(strstr(json->str, "\"body"), ==, expected);
    }
}

/* Slices cut through characters, escapes and base64 groups, in memory and on disk. */
static void test_large_bodies_survive(void) {
    static const char *const pieces[] = {"a", " ", "é", "€", "😀", "\\\"", "\\u00e9"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 30; round++) {
        g_autoptr(GString) body = g_string_new("\"");
        for (const size_t size = (size_t)g_rand_int_range(random, 1, 500000); body->len < size;) {
            g_string_append(body, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        }
        static const char *const endings[] = {"\"", "", "\"\xff"};
        g_string_append(body, endings[round % 3]);
        g_autoptr(GString) line =
            render_reply(format_json, "application/json", body->str, body->len);
        json_auto_t *record = json_loads(line->str, 0, NULL);
        if (round % 3 == 0) {
            json_auto_t *expected = json_loads(body->str, JSON_DECODE_ANY, NULL);
            g_assert_true(json_equal(json_object_get(record, "body"), expected));
        } else if (round % 3 == 1) {
            g_assert_cmpstr(json_string_value(json_object_get(record, "body")), ==, body->str);
        } else {
            g_autofree char *base64 = g_base64_encode((const guchar *)body->str, body->len);
            g_assert_cmpstr(json_string_value(json_object_get(record, "body_base64")), ==, base64);
        }
    }
}

static void test_failed_request(void) {
    const struct job job = {.seq = 10,
                            .source = "urls.txt",
                            .line = 14,
                            .kind = JOB_URL,
                            .url = secret_url,
                            .id = (char[]){"\"a\""},
                            .meta = (char[]){"{\"row\":7}"}};
    struct outcome outcome = {.http_status = 404, .duration = 41 * USEC_MS};
    outcome_fail(&outcome, FAILURE_CLIENT, "HTTP 404: password=s");
    g_assert_true(capture_append(&outcome.out, BYTES("gone"), NULL));
    const struct result result = {&job, STATUS_FAILED, 2, 950 * USEC_MS, &outcome, 0};

    assert_prints(format_plain(&result), "");
    assert_prints(format_json(&result),
                  "{\"seq\":10,\"id\":\"a\",\"status\":\"failed\","
                  "\"url\":\"https://example.com/a?token=REDACTED\",\"http_status\":404,"
                  "\"attempts\":2,\"waited_ms\":950,\"duration_ms\":41,\"body\":\"gone\","
                  "\"error\":{\"class\":\"client\",\"message\":\"HTTP 404: password=REDACTED\"},"
                  "\"meta\":{\"row\":7}}\n");
    g_autofree char *complaint = format_complaint(&result);
    g_assert_cmpstr(
        complaint, ==,
        "urls.txt:14: https://example.com/a?token=REDACTED: HTTP 404: password=REDACTED");

    outcome_fail(&outcome, FAILURE_NETWORK, "cut short");
    g_autoptr(GString) without_half_a_body = render(format_json(&result));
    g_assert_null(strstr(without_half_a_body->str, "\"body"));
    outcome_clear(&outcome);
}

static void test_failed_command(void) {
    g_auto(GStrv) argv = g_strsplit("tool|--token|s|a \xff", "|", -1);
    const struct job job = {.seq = 2, .kind = JOB_ARGV, .argv = argv};
    struct outcome outcome = {.exited = true, .exit_code = 1};
    outcome_fail(&outcome, FAILURE_EXIT, "exit status 1");
    g_assert_true(capture_append(&outcome.out, BYTES("12"), NULL));
    g_assert_true(capture_append(&outcome.err, BYTES("\xff"), NULL));
    struct result result = {&job, STATUS_FAILED, 1, 0, &outcome, 0};

    assert_prints(format_plain(&result), "12");
    assert_prints(format_json(&result),
                  "{\"seq\":2,\"status\":\"failed\",\"cmd\":[\"tool\",\"--token\",\"REDACTED\","
                  "\"a \uFFFD\"],\"exit_code\":1,\"attempts\":1,\"waited_ms\":0,\"duration_ms\":0,"
                  "\"stdout\":\"12\",\"stderr_base64\":\"/w==\","
                  "\"error\":{\"class\":\"exit\",\"message\":\"exit status 1\"}}\n");
    result.status = STATUS_NOT_RUN;
    assert_prints(format_plain(&result), "");
    outcome_clear(&outcome);
}

static void test_previews(void) {
    g_auto(GStrv) credentials = g_strsplit("X-Api-Key: s", "|", -1);
    g_autoptr(GBytes) body = g_bytes_new_static(BYTES("a b\n"));
    const struct job get = {.seq = 1, .kind = JOB_URL, .url = url};
    const struct job post = {
        .seq = 2, .kind = JOB_URL, .url = url, .credentials = credentials, .body = body};
    const struct job shell = {.seq = 3, .kind = JOB_SHELL, .cmd = (char[]){"TOKEN=s tool | wc"}};

    assert_prints(format_preview(&get, NULL, false), "GET https://example.com/a\n");
    assert_prints(format_preview(&get, "HEAD", false), "HEAD https://example.com/a\n");
    assert_prints(format_preview(&post, NULL, false),
                  "POST https://example.com/a -H 'X-Api-Key: REDACTED' --data 'a b\\n'\n");
    assert_prints(format_preview(&post, "PUT", true),
                  "{\"seq\":2,\"url\":\"https://example.com/a\",\"method\":\"PUT\","
                  "\"headers\":[\"X-Api-Key: REDACTED\"],\"body\":\"a b\\n\"}\n");
    assert_prints(format_preview(&shell, NULL, false), "TOKEN=REDACTED tool | wc\n");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/format/bodies", test_bodies);
    g_test_add_func("/format/large-bodies-survive", test_large_bodies_survive);
    g_test_add_func("/format/failed-request", test_failed_request);
    g_test_add_func("/format/failed-command", test_failed_command);
    g_test_add_func("/format/previews", test_previews);
    return g_test_run();
}
