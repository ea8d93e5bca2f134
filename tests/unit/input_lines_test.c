/* Lists of URLs, commands, plain lines and JSON objects. */
#include "input_fixture.h"

#include <string.h>
#include <unistd.h>

#define TWO_URLS "http://h/a\nhttp://h/b"

static void test_urls(void) {
    const struct input_case cases[] = {
        {TWO_URLS "\n", TWO_URLS, {0}},
        {"\xef\xbb\xbfhttp://h/a\r\nhttp://h/b", TWO_URLS, {0}},
        {"http://h/a\rhttp://h/b\r", TWO_URLS, {0}},
        {"# list\n\nURL\n  http://h/a\xc2\xa0\n\t\nhttp://h/b # last\n", TWO_URLS, {0}},
        {"", "", {0}},
        {"http://h/a#b;$(c)", "http://h/a#b;$(c)", {0}},
        {"echo a\nhttp://h/b", "1! not a URL, so not fetched: \"echo a\"*\nhttp://h/b", {0}},
        {"http://h/a\nh.com/b", "http://h/a\n2! *did you mean \"https://h.com/b\"?)", {0}},
        {"file:///a\nhttp://h/b", "1! *does not start with http*\nhttp://h/b", {0}},
        {"http://h/\xe9", "1! not UTF-8*--encoding*", {0}},
        {"h.com/a\nh.com/b", "error: *line 1 is neither a URL nor a command*", {0}},
        {"http://H.com:81/a", "http://H.com:81/a key=h.com", {.per_host = true}},
        {"http://h/a%20b/?c", "http://h/a%20b/?c key=a b,1", {.key = "{name},{#}"}},
        {"http://h/a",
         "http://h/a priority=-2 cost=3 tokens=1 deadline=5",
         {.priority = "-2", .costs = WORDS("3", "tokens={#}"), .deadline = 5 * USEC_SECOND}},
    };
    input_fixture_check(".txt", cases, G_N_ELEMENTS(cases));
}

static void test_commands(void) {
    const struct input_case cases[] = {
        {"\xef\xbb\xbf#!/bin/sh\r\n echo a \r\n\r\necho b", "$ echo a\n$ echo b", {0}},
        {"echo a \\\r\n b\\\nc\necho \\\\\necho d \\", "$ echo a  bc\n$ echo \\\\\n$ echo d", {0}},
        {"# no \\\necho a # no \\\necho b", "$ echo a # no \\\n$ echo b", {0}},
        {"echo '#' 'a \\\n #b' \\\nc # no \\\nls", "$ echo '#' 'a  #b' c # no \\\n$ ls", {0}},
        {"cd / && ls\nA=1 env\necho \xe9", "$ cd / && ls\n$ A=1 env\n$ echo \xe9", {0}},
        {"echo a\ncd /\necho b", "$ echo a\n2! \"cd /\" only sets*ratelim wrap*", {0}},
        {"for i in 1; do\necho $i\ndone", "1! *leaves a quote, block or pipe open*", {0}},
        {"echo a\nunknown-program", "error: *line 2 is neither*--input-format*", {0}},
        {"h.com/a;ls\nhttp://h/it's\nls",
         "1! a URL, not a command*\n2! a URL, not*\n$ ls",
         {.format = INPUT_COMMANDS}},
        {"echo 'http://H/a'", "$ echo 'http://H/a' key=h", {.per_host = true}},
    };
    input_fixture_check("", cases, G_N_ELEMENTS(cases));
}

static void test_data_lines(void) {
    const char *const *echo = WORDS("echo");
    const struct input_case cases[] = {
        {"\xef\xbb\xbf"
         "007\r\n\r\n#a/b",
         "http://h/007\nhttp://h/%23a%2Fb",
         {.url = "http://h/{}"}},
        {" 'a' \"&\" $(b) \xe9\\\n-n",
         "[echo][ 'a' \"&\" $(b) \xe9\\]\n2! *an option*",
         {.command = echo}},
        {"abc", "[echo][ba7816bf8f01cfea]", {.command = WORDS("echo", "{hash}")}},
        {"a", "error: *{id} names a field*{{id}}*", {.url = "http://h/{id}"}},
        {"a", "1! {host} needs a URL*", {.command = WORDS("echo", "{host}")}},
        {"a&",
         "http://h/ [A: a&] secret[Authorization: a&] body=q=a%26",
         {.url = "http://h/",
          .data = "q={}",
          .headers = WORDS("A: {}", "Authorization: {}", "B: b")}},
        {"[\n1\n]", "error: *one JSON document*--input-format lines", {.command = echo}},
        {"a", "error: --url: *put https:*", {.url = "h.com/{}"}},
        {"a", "error: give either --url or -- COMMAND*", {.url = "http://h/", .command = echo}},
        {"a", "error: --cost: *", {.command = echo, .costs = WORDS("much")}},
        {"a", "error: --data: /dev/null/x: *", {.url = "http://h/", .data = "@/dev/null/x"}},
        {"@/dev/null", "http://h/ body=@/dev/null", {.url = "http://h/", .data = "{:raw}"}},
    };
    input_fixture_check("", cases, G_N_ELEMENTS(cases));
}

static void test_json_jobs(void) {
    const struct input_case cases[] = {
        {"\xef\xbb\xbf{\"url\":\"http://h/a\"}\r\n\r\n{\"\\u0075rl\":\"http:\\/\\/h/b\"}",
         TWO_URLS,
         {0}},
        {"{\"url\":\"http://h/"
         "\",\"id\":12345678901234567890,\"method\":\"put\",\"headers\":{\"A\":1},"
         "\"body\":{\"n\":1.10},\"meta\":[\"\\\\\",\"]\\\"\"],\"priority\":2,\"cost\":{\"tokens\":"
         "9},"
         "\"deadline\":\"1m\",\"timeout\":2,\"idempotent\":true}",
         "http://h/ method=PUT [A: 1] [Content-Type: application/json] body={\"n\":1.10} "
         "id=12345678901234567890 meta=[\"\\\\\",\"]\\\"\"] priority=2 tokens=9 timeout=2 repeat=1 "
         "deadline=60",
         {0}},
        {"{\"cmd\":\"a b\"}\n{\"cmd\":[\"a\",\"b c\",1]}", "$ a b\n[a][b c][1]", {0}},
        {"{\"cmd\":\"a\",\"deadline\":\"2001-01-01T00:00:00Z\"}", "$ a deadline=-*", {0}},
        {"{\"cmd\":\"a\",\"priority\":2}\n{\"cmd\":\"b\"}",
         "$ a priority=2\n$ b priority=1",
         {.priority = "1"}},
        {"{\"cmd\":\n3\n{\"cmd\":\"a\"}", "1! not JSON*\n2! not a JSON object*\n$ a", {0}},
        {"{\"cmd\":\"a\",\"url\":\"http://h/\"}", "1! *not both", {0}},
        {"{\"link\":1}", "1! no url or cmd*\"link\"*", {0}},
        {"{\"cmd\":\"http://h/\"}", "1! a URL, not a command*", {0}},
        {"{\"cmd\":\"a\\u0000b\"}", "1! cmd: holds a NUL*", {0}},
        {"{\"cmd\":[]}", "1! cmd: names no program", {0}},
        {"{\"cmd\":\"a\",\"cost\":-1}", "1! cost: *", {0}},
        {"{\"url\":\"http://h/\",\"method\":\"GET /x\"}", "1! method: *", {0}},
        {"{\"url\":\"http://h/\",\"headers\":{\"A\":\"1\\nB: 2\"}}",
         "1! headers: *another header",
         {0}},
        {"[\n{\"cmd\":\"a\"},\n{\"cmd\":\"b\"}\n]", "error: *one JSON document*", {0}},
    };
    input_fixture_check("", cases, G_N_ELEMENTS(cases));
    input_fixture_check(".jsonl", cases, G_N_ELEMENTS(cases));
}

static void test_json_data(void) {
    const struct input_case cases[] = {
        {"{\"id\":7,\"cmd\":\"x\",\"priority\":1,\"a\":{\"b\":[\"c\\n\"]}}",
         "[echo][c\n] id=7",
         {.command = WORDS("echo", "{a.b.0}")}},
        {"{\"a\":\"1\",\"b\":null}",
         "http://h/ [*] body=[\"1\",null,{\"a\":\"1\",\"b\":null}]",
         {.url = "http://h/", .data_json = "[{a},{b},{}]"}},
        {"{\"b\":1,\"c\":2}",
         "1! no value for {a}; the record has \"b, c\"",
         {.url = "http://h/{a}"}},
        {"{\"host\":\"x\"}\n{}\n{\"host\":null}",
         "http://h/ key=x\nhttp://h/ key=h\n3! --key: no value*",
         {.url = "http://h/", .key = "{host}"}},
        {"{\"name\":\"Jo\"}\n{}",
         "http://h/users body=n=Jo\n2! no value for {name}*",
         {.url = "http://h/users", .data = "n={name}"}},
    };
    input_fixture_check("", cases, G_N_ELEMENTS(cases));
}

static void expect_bytes(const char *bytes, size_t size, struct input_options options,
                         const char *expected) {
    g_autofree char *actual = input_fixture_read("", bytes, (gssize)size, options);
    input_fixture_expect(actual, expected);
}

static void test_nul_separated(void) {
    static const char names[] = "{\"a\nb\r\0 \0$(c) &";
    struct input_options options = {.command = WORDS("echo")};
    expect_bytes("a\0b", sizeof "a\0b", options, "error: *add -0*");
    expect_bytes("a\nb", sizeof "a\nb", options, "[echo][a]\n2! the line holds a NUL byte");
    options.nul_separated = true;
    expect_bytes(names, sizeof names, options, "[echo][{\"a\nb\r]\n[echo][ ]\n[echo][$(c) &]");
}

/* Long enough that characters fall across the ends of reads. */
static void test_encodings(void) {
    g_autoptr(GString) list = g_string_new("http://h/");
    for (int i = 0; i < 20000; i++) {
        g_string_append(list, "é😀\nhttp://h/");
    }
    gsize size = 0;
    g_autofree char *wide = g_convert(list->str, -1, "UTF-16", "UTF-8", NULL, &size, NULL);
    g_autofree char *actual =
        input_fixture_read("", wide, (gssize)size, (struct input_options){.encoding = "UTF-16"});
    g_assert_cmpstr(actual, ==, list->str);
    expect_bytes(wide, size, (struct input_options){0}, "error: *add --encoding UTF-16");

    const struct input_case cases[] = {
        {"http://h/\xe9", "http://h/é", {.encoding = "WINDOWS-1252"}},
        {"http://h/\n\xe9\n",
         "http://h/error: *line 2 is not in the --encoding given",
         {.encoding = "UTF-8"}},
        {"http://h/", "error: *--encoding nonsense is not known*", {.encoding = "nonsense"}},
    };
    input_fixture_check("", cases, G_N_ELEMENTS(cases));
}

static void test_stated_limits(void) {
    g_autofree char *huge = g_strnfill((size_t)17 << 20, 'a');
    g_autofree char *urls = g_strconcat("http://h/a\nhttp://h/", huge, "\nhttp://h/b", NULL);
    g_autofree char *brackets = g_strnfill(100000, '[');
    g_autofree char *deep = g_strconcat("{\"a\":", brackets, NULL);
    const struct input_case cases[] = {
        {urls, "http://h/a\n2! *16 MiB\nhttp://h/b", {0}},
        {huge, "error: *16 MiB", {0}},
        {deep, "1! not JSON: *depth*", {0}},
    };
    input_fixture_check("", cases, G_N_ELEMENTS(cases));
}

static void test_body_from_file(void) {
    g_autofree char *path = input_fixture_write("", "\xef\xbb\xbf{\"a\":\r\n\"{}\"}\r\n", -1);
    g_autofree char *argument = g_strconcat("@", path, NULL);
    expect_bytes("x", 1, (struct input_options){.url = "http://h/", .data_json = argument},
                 "http://h/ [Content-Type: application/json] body={\"a\":\n\"x\"}\n");
    unlink(path);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/input/urls", test_urls);
    g_test_add_func("/input/commands", test_commands);
    g_test_add_func("/input/data-lines", test_data_lines);
    g_test_add_func("/input/json-jobs", test_json_jobs);
    g_test_add_func("/input/json-data", test_json_data);
    g_test_add_func("/input/nul-separated", test_nul_separated);
    g_test_add_func("/input/encodings", test_encodings);
    g_test_add_func("/input/stated-limits", test_stated_limits);
    g_test_add_func("/input/body-from-file", test_body_from_file);
    return g_test_run();
}
