#include "output/scanner.h"

#include <jansson.h>
#include <string.h>

/* NULL unless it is JSON. */
static char *compact(const char *text, size_t piece) {
    struct scanner scanner = {0};
    g_autoptr(GString) out = g_string_new(NULL);
    const size_t size = strlen(text);
    for (size_t at = 0; at < size; at += piece) {
        scanner_feed(&scanner, text + at, MIN(piece, size - at), out);
    }
    return scanner_complete(&scanner) ? g_strdup(out->str) : NULL;
}

static void test_texts(void) {
    static const struct {
        const char *text, *compact;
    } rows[] = {
        {" {\r\n\t\"a b\" : [ 1 , true , null ] }\n", "{\"a b\":[1,true,null]}"},
        {"[123456789012345678901234567890, 1.10, -0.0, 1E+999]",
         "[123456789012345678901234567890,1.10,-0.0,1E+999]"},
        {"{\"a\":1,\"a\":2}", "{\"a\":1,\"a\":2}"},
        {"\"\\u0000 \\\" \\ud83d\\ude00\"", "\"\\u0000 \\\" \\ud83d\\ude00\""},
        {"0", "0"},
        {"", NULL},
        {"1 2", NULL},
        {"007", NULL},
        {"1.", NULL},
        {"NaN", NULL},
        {"[1,]", NULL},
        {"[1}", NULL},
        {"{\"a\":1", NULL},
        {"{}\n{}", NULL},
        {"1,\"status\":\"ok\"", NULL},
        {"\"a\nb\"", NULL},
        {"\"\\ud83d\"", NULL},
        {"\"\\ude00\"", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        for (size_t piece = 1; piece < 100; piece *= 3) {
            g_autofree char *out = compact(rows[i].text, piece);
            g_assert_cmpstr(out, ==, rows[i].compact);
        }
    }
}

static void test_depth(void) {
    for (size_t depth = SCANNER_DEPTH_MAX; depth <= SCANNER_DEPTH_MAX + 1; depth++) {
        g_autofree char *text = g_strnfill(2 * depth, ']');
        memset(text, '[', depth);
        g_autofree char *out = compact(text, 64);
        g_assert_cmpstr(out, ==, depth == SCANNER_DEPTH_MAX ? text : NULL);
    }
}

static void test_agrees_with_jansson(void) {
    static const char *const pieces[] = {
        "{",       "}",       "[",       "]", ",",  ":",  " ",    "\n",    "\"",  "\"a\"",
        "\"k\":",  "0",       "1",       "-", ".",  ".5", "e1 ",  "E-2",   "\\",  "\\n",
        "\\ud83d", "\\ude00", "\\u00e9", "é", "[]", "{}", "true", "false", "nul", "l"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int valid = 0;
    for (int round = 0; round < 100000; round++) {
        static const char *const frames[][2] = {
            {"", ""}, {"[", "]"}, {"{\"k\":", "}"}, {"\"", "\""}};
        g_autoptr(GString) text = g_string_new(frames[round % 4][0]);
        for (int n = g_rand_int_range(random, 0, 6); n > 0; n--) {
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        }
        g_string_append(text, frames[round % 4][1]);
        json_auto_t *expected = json_loads(text->str, JSON_DECODE_ANY, NULL);
        g_autofree char *out = compact(text->str, (size_t)g_rand_int_range(random, 1, 9));
        g_assert_cmpstr(!out == !expected ? NULL : text->str, ==, NULL);
        if (out) {
            json_auto_t *actual = json_loads(out, JSON_DECODE_ANY, NULL);
            g_assert_true(json_equal(actual, expected));
            g_assert_null(strchr(out, '\n'));
            valid++;
        }
    }
    g_assert_cmpint(valid, >, 10000);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/scanner/texts", test_texts);
    g_test_add_func("/scanner/depth", test_depth);
    g_test_add_func("/scanner/agrees-with-jansson", test_agrees_with_jansson);
    return g_test_run();
}
