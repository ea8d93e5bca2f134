#include "exec/quota_json.h"

#include "announced.h"

#include <string.h>

#define FIELDS(...) .fields = ((const char *const[]){__VA_ARGS__, NULL})

/* JSON is written with single quotes here. */
#define GITHUB \
    "{'resources':{'core':{'limit':5000,'remaining':4990,'reset':1799066400,'used':10}," \
    "'search':{'limit':30,'remaining':0,'reset':1799064660}},'rate':{'limit':1,'remaining':1}}"

static char *read_quota(const char *json, const struct quota_json_options *options) {
    g_autofree char *text = g_strdelimit(g_strdup(json), "'", '"');
    struct capture body = {0};
    g_assert_true(capture_append(&body, text, strlen(text), NULL));
    g_assert_true(quota_json_check(options, NULL));
    struct announcement announcement;
    g_autoptr(GError) error = NULL;
    const bool found = quota_json_read(&announcement, &body, options, NOW, &error);
    capture_clear(&body);
    return found ? describe(&announcement) : g_strdup(error->message);
}

struct row {
    const char *json;
    struct quota_json_options options;
    const char *expected;
};

static void test_shapes(void) {
    const struct row rows[] = {
        {GITHUB, {0}, "@core [4990/5000 in 1800]"},
        {GITHUB, {.resource = "search"}, "@search [0/30 in 60]"},
        {GITHUB, {.path = "resources.search"}, "@search [0/30 in 60]"},
        {GITHUB, {.path = "rate"}, "[1/1]"},
        {"{'rate':{'limit':60,'remaining':2,'reset':1799064601}}", {0}, "[2/60 in 1]"},
        {"{'rate':{'remaining':2},'remaining':1}", {0}, "[1/?]"},
        {"\xEF\xBB\xBF{'limit':10,'remaining':2.5,'reset':0.25}\r\n", {0}, "[2.5/10 in 0.25]"},
        {"{'limit':'10','remaining':'3','reset':'2027-01-04T12:11:00Z'}", {0}, "[3/10 in 60]"},
        {"{'limit':1e3,'used':1001,'reset':1799064602500}", {0}, "[0/1000 in 2.5]"},
        {"{'limit':0,'remaining':0,'reset':null}", {0}, "[0/?]"},
        {"{'id':123456789012345678901234567890,'x':'\\u0000','remaining':4}", {0}, "[4/?]"},
        {"[{'remaining':1},{'remaining':2}]", {.path = "1"}, "[2/?]"},
        {"{'a':{'left':{'now':7},'remaining':9},'ttl':30}",
         {.path = "a", FIELDS("remaining=left.now", "reset=ttl")},
         "[7/? in 30]"},
        {"{'cap':9,'spent':2}", {FIELDS("limit=cap", "used=spent")}, "[7/9]"},
        {"{'extensions':{'cost':{'throttleStatus':{'maximumAvailable':1000.0,"
         "'currentlyAvailable':950,'restoreRate':100.0}}}}",
         {0},
         "[950/1000 full in 0.5]"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *found = read_quota(rows[i].json, &rows[i].options);
        g_assert_cmpstr(found, ==, rows[i].expected);
    }
}

static void test_nonsense(void) {
    const struct row rows[] = {
        {"", {0}, "the reply is empty"},
        {"<html>", {0}, "the reply is not a JSON object or array (line 1, column 1)"},
        {"{'remaining':1", {0}, "the reply is not a JSON *"},
        {"{'limit':5}", {0}, "the reply has no \"remaining\"; *--quota-field"},
        {"{'used':5,'remaining':null}", {0}, "the reply has no \"remaining\"; *"},
        {"{'remaining':-1}", {0}, "the reply's \"remaining\" is not a number *"},
        {"{'remaining':1e300}", {0}, "the reply's \"remaining\" is not a number *"},
        {"{'remaining':1,'limit':true}", {0}, "the reply's \"limit\" is not a number *"},
        {"{'remaining':1,'reset':'soon'}", {0}, "the reply's \"reset\" is not a time *"},
        {"{'remaining':1,'reset':[]}", {0}, "the reply's \"reset\" is not a time *"},
        {GITHUB, {.resource = "serch"}, "the reply has no resources.serch; it has core, search"},
        {"{'remaining':1}", {.resource = "search"}, "the reply has no resources.search"},
        {GITHUB, {.path = "a.b"}, "the reply has no a.b"},
        {GITHUB, {FIELDS("reset=ttl")}, "the reply has no ttl"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *found = read_quota(rows[i].json, &rows[i].options);
        if (!g_pattern_match_simple(rows[i].expected, found)) {
            g_error("row %zu: %s", i, found);
        }
    }
}

static void test_bad_options(void) {
    const struct {
        struct quota_json_options options;
        const char *named;
    } rows[] = {
        {{.resource = "a", .path = "b"}, "not both"},
        {{.resource = ""}, "--quota-resource"},
        {{.path = "a..b"}, "--quota-path a..b"},
        {{FIELDS("limit=a", "left=b")}, "--quota-field left=b"},
        {{FIELDS("remaining")}, "--quota-field remaining"},
        {{FIELDS("remaining=")}, "--quota-field remaining="},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_false(quota_json_check(&rows[i].options, &error));
        g_assert_error(error, ERROR_DOMAIN, ERROR_USAGE);
        g_assert_nonnull(strstr(error->message, rows[i].named));
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/quota-json/shapes", test_shapes);
    g_test_add_func("/quota-json/nonsense", test_nonsense);
    g_test_add_func("/quota-json/bad-options", test_bad_options);
    return g_test_run();
}
