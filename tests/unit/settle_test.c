#include "exec/settle.h"

#include "exec/reply_json.h"

#include <string.h>

#define ESTIMATE (100 * AMOUNT_ONE)

static void assert_settles(const char *json, amount tokens, amount requests, const char *problem) {
    const GQuark unit = g_quark_from_static_string("tokens");
    const struct settlement rules[] = {{unit, "usage.total"}, {UNIT_REQUESTS, "calls.1"}};
    struct cost cost = {.requests = ESTIMATE, .named = {ESTIMATE}, .units = {unit}};
    struct capture output = {0};
    g_assert_true(capture_append(&output, json, strlen(json), NULL));

    g_autoptr(GError) error = NULL;
    const bool settled = settle_read(&cost, rules, G_N_ELEMENTS(rules), &output, &error);
    g_assert_true(settled == !problem);
    g_assert_cmpstr(error ? error->message : NULL, ==, problem);
    g_assert_cmpint(cost_get(&cost, unit), ==, tokens);
    g_assert_cmpint(cost.requests, ==, requests);
    capture_clear(&output);
}

static void test_amounts(void) {
    assert_settles("{\"usage\":{\"total\":42},\"calls\":[9,0.1]}", 42000, 100, NULL);
    assert_settles("{\"usage\":{\"total\":\"7\"},\"calls\":{\"1\":0}}", 7000, 0, NULL);
}

static void test_estimate_stays(void) {
    assert_settles("{\"calls\":[1,2]}", ESTIMATE, 2000,
                   "--settle tokens=usage.total: the reply has no such field");
    assert_settles("{\"usage\":{\"total\":1},\"calls\":[1]}", 1000, ESTIMATE,
                   "--settle requests=calls.1: the reply has no such field");
    assert_settles("{\"usage\":{\"total\":-5}}", ESTIMATE, ESTIMATE,
                   "--settle tokens=usage.total: not a number from 0 to a trillion");
    assert_settles("", ESTIMATE, ESTIMATE, "--settle tokens=usage.total: the reply is empty");
}

static void test_streams(void) {
    static const char *const streams[] = {
        "data: {\"usage\":null,\"calls\":[0,2]}\n\ndata: {\"usage\":{\"total\":3}}\n\ndata: "
        "[DONE]\n\n",
        ": hello\r\n\r\nevent: a\r\ndata:{\"usage\":{\"total\":1},\r\ndata: "
        "\"calls\":[0,2]}\r\n\r\n"
        "event: b\r\ndata: {\"usage\":{\"total\":3}}",
        "\xEF\xBB\xBFid: 1\rdata: {\"usage\":{\"total\":3}}\r\rdata: {\"calls\":[0,2]}\r\r",
        "\n{\"usage\":{\"total\":1}}\r\n\r\n{\"usage\":{\"total\":3},\"calls\":[0,2]}\n{\"usage\":"
        "null}\n",
        " \n\ndata: {\"usage\":{\"total\":3},\"calls\":[0,2]}\n\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(streams); i++) {
        assert_settles(streams[i], 3000, 2000, NULL);
    }
    assert_settles("data: {\"calls\":[0,2]}\n\n", ESTIMATE, 2000,
                   "--settle tokens=usage.total: the reply has no such field");
    /* A line of a damaged document is no chunk. */
    assert_settles(
        "[\n{\"usage\":{\"total\":3}}\n", ESTIMATE, ESTIMATE,
        "--settle tokens=usage.total: the reply is not a JSON object or array (line 3, column 0)");
}

static void test_running_total_is_not_taken_for_the_last(void) {
    static const char *const streams[] = {
        "data: {\"usage\":{\"total\":1}}\n\ndata: {\"usage\":{\"total\":90",
        "{\"usage\":{\"total\":1}}\n{\"text\":\"\\ud83d\",\"usage\":{\"total\":900}}\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(streams); i++) {
        assert_settles(streams[i], ESTIMATE, ESTIMATE,
                       "--settle tokens=usage.total: a chunk of the reply cannot be read as JSON");
    }

    static const char with_nul[] = "{\"n\":1}\n\0\n{\"n\":900}\n";
    struct cost cost = {.requests = ESTIMATE};
    struct capture output = {0};
    g_assert_true(capture_append(&output, with_nul, sizeof with_nul - 1, NULL));
    g_assert_false(settle_read(&cost, &(struct settlement){UNIT_REQUESTS, "n"}, 1, &output, NULL));
    g_assert_cmpint(cost.requests, ==, ESTIMATE);
    capture_clear(&output);
}

static void test_long_stream(void) {
    g_autoptr(GString) stream = g_string_new(NULL);
    while (stream->len <= REPLY_JSON_MAX) {
        g_string_append(stream, "data: {\"usage\":null,\"text\":\"one more word of many\"}\n\n");
    }
    g_string_append(stream, "data: {\"usage\":{\"total\":3},\"calls\":[0,2]}\n\n");
    assert_settles(stream->str, 3000, 2000, NULL);
}

static void test_size_limit(void) {
    static const char json[] = "{\"usage\":{\"total\":3},\"calls\":[1,2]}";
    g_autofree char *padding = g_strnfill(REPLY_JSON_MAX - strlen(json), ' ');
    g_autofree char *largest = g_strconcat(padding, json, NULL);
    assert_settles(largest, 3000, 2000, NULL);
    g_autofree char *larger = g_strconcat(largest, "\n", NULL);
    assert_settles(
        larger, ESTIMATE, ESTIMATE,
        "--settle tokens=usage.total: the reply is over 16 MiB, too large to read as JSON");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/settle/amounts", test_amounts);
    g_test_add_func("/settle/estimate-stays", test_estimate_stays);
    g_test_add_func("/settle/streams", test_streams);
    g_test_add_func("/settle/damaged-streams", test_running_total_is_not_taken_for_the_last);
    g_test_add_func("/settle/long-stream", test_long_stream);
    g_test_add_func("/settle/size-limit", test_size_limit);
    return g_test_run();
}
