#include "job/template_argv.h"

#include <curl/curl.h>
#include <jansson.h>
#include <string.h>

#define ROUNDS 5000

/* Every placeholder stands for the text in `data`. */
static bool lookup(void *data, G_GNUC_UNUSED const char *name, G_GNUC_UNUSED bool as_json,
                   struct template_value *out, G_GNUC_UNUSED GError **error) {
    *out = (struct template_value){data, strlen(data), false};
    return true;
}

/* The expansion, or else "!" and the message. */
static char *expand(const char *text, enum template_place place, const char *value) {
    g_autoptr(GError) error = NULL;
    struct template *template = template_new(text, place, false, &error);
    char *result = template ? template_expand(template, lookup, (char *)value, &error) : NULL;
    template_free(template);
    return result ? result : g_strconcat("!", error->message, NULL);
}

static char *expand_command(const char *line, const char *value) {
    g_auto(GStrv) command = NULL;
    g_assert_true(g_shell_parse_argv(line, NULL, &command, NULL));
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) arguments = template_argv_new((const char *const *)command, false, &error);
    g_auto(GStrv) argv =
        arguments ? template_argv_expand(arguments, lookup, (char *)value, &error) : NULL;
    return argv ? g_strjoinv("|", argv) : g_strconcat("!", error->message, NULL);
}

/* After "!" comes a part of the message. */
static void assert_result(const char *actual, const char *expected) {
    if (*expected != '!' || *actual != '!' || !strstr(actual, expected + 1)) {
        g_assert_cmpstr(actual, ==, expected);
    }
}

static void test_expansions(void) {
    static const struct {
        enum template_place place;
        const char *text, *value, *expected;
    } rows[] = {
        {TEMPLATE_TEXT, "{}{#}{a.b}{1}", "x", "xxxx"},
        {TEMPLATE_TEXT, "{{a}} {{}} ${a} %{a} { a } {a,b} {", "x",
         "{a} {} ${a} %{a} { a } {a,b} {"},
        {TEMPLATE_TEXT, "{}", "{env.TEMPLATE_TEST}", "{env.TEMPLATE_TEST}"},
        {TEMPLATE_TEXT, "{env.TEMPLATE_TEST}", "", "a&{}"},
        {TEMPLATE_TEXT, "{env.TEMPLATE_TEST_UNSET}", "", "!TEMPLATE_TEST_UNSET is not set"},
        {TEMPLATE_URL, "http://h/{}?q={}", "a/b c&é",
         "http://h/a%2Fb%20c%26%C3%A9?q=a%2Fb%20c%26%C3%A9"},
        {TEMPLATE_URL, "http://h/?k={env.TEMPLATE_TEST}", "", "http://h/?k=a%26%7B%7D"},
        {TEMPLATE_URL, "http://h/{a:raw}", "a/b?c", "http://h/a/b?c"},
        {TEMPLATE_URL, "{a}/x", "http://h/a", "http://h/a/x"},
        {TEMPLATE_URL, "http://h/a/{}", "..", "!leads elsewhere"},
        {TEMPLATE_URL, "http://h/a/{}/b", ".", "!leads elsewhere"},
        {TEMPLATE_URL, "http://h/a/{}{}?q", ".", "!leads elsewhere"},
        {TEMPLATE_URL, "http://h/a/{}", "", "!is empty"},
        {TEMPLATE_URL, "http://h/a/{}", "%2e%2e", "http://h/a/%252e%252e"},
        {TEMPLATE_URL, "http://h/{}.json?p=/{}", "..", "http://h/...json?p=/.."},
        {TEMPLATE_FORM, "a={}&b=1", "x&b=2+", "a=x%26b%3D2%2B&b=1"},
        {TEMPLATE_JSON, "{\"a\":\"{}\"}", "\"\\\n", "{\"a\":\"\\\"\\\\\\n\"}"},
        {TEMPLATE_JSON, "{\"a\":{a}}", "-1.50", "{\"a\":-1.50}"},
        {TEMPLATE_JSON, "[{a},\"\\\"{a}\"]", "007", "[\"007\",\"\\\"007\"]"},
        {TEMPLATE_JSON, "[{a}]", "1,2", "[\"1,2\"]"},
        {TEMPLATE_JSON, "[{a:raw}]", "1,2", "[1,2]"},
        {TEMPLATE_JSON, "\"{}\"", "\xe9", "!not UTF-8"},
        {TEMPLATE_JSON, "{\"a\":{a}", "1", "!not JSON"},
        {TEMPLATE_JSON, "\"\\{a}\"", "n", "!not JSON"},
        {TEMPLATE_HEADER, "A: {}", "x\nB: y", "!another header"},
        {TEMPLATE_HEADER, "A: {a:raw}", "x\rB: y", "!another header"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *actual = expand(rows[i].text, rows[i].place, rows[i].value);
        assert_result(actual, rows[i].expected);
    }
}

static void test_commands(void) {
    static const struct {
        const char *line, *value, *expected;
    } rows[] = {
        {"echo", "a b", "echo|a b"},
        {"cp {} {}.bak", "$(x)", "cp|$(x)|$(x).bak"},
        {"echo {env.TEMPLATE_TEST}", "x", "echo|a&{}|x"},
        {"awk '{print NR}'", "f", "awk|{print NR}|f"},
        {"ls", "-l", "!taken for an option"},
        {"ls", "-1.5", "ls|-1.5"},
        {"ls --", "-l", "ls|--|-l"},
        {"ls {} --", "-l", "!taken for an option"},
        {"ls ./{} --hide={}", "-l", "ls|./-l|--hide=-l"},
        {"sh -c 'echo {}'", "x", "!\"$1\""},
        {"sh -c", "x", "!\"$1\""},
        {"sh -c 'echo {env.TEMPLATE_TEST}'", "x", "!\"$1\""},
        {"env A=1 /bin/bash -o pipefail -ec 'echo {}'", "x", "!\"$1\""},
        {"bash --norc -c -- 'echo {}'", "x", "!\"$1\""},
        {"bash --rcfile rc -c 'echo {}'", "x", "!\"$1\""},
        {"sh -c 'echo \"${1}\"' sh {}", "x", "sh|-c|echo \"${1}\"|sh|x"},
        {"sh script -c {}", "x", "sh|script|-c|x"},
        {"ssh host cat", "a b", "ssh|host|cat|'a b'"},
        {"ssh -vp 22 -oA=b {} -l me cat {}.gz", "a;b", "ssh|-vp|22|-oA=b|a;b|-l|me|cat|'a;b'.gz"},
        {"sudo -u me env A={} timeout -k 1 5 ssh h ls {}", "*",
         "sudo|-u|me|env|A=*|timeout|-k|1|5|ssh|h|ls|'*'"},
        {"sudo --user me ssh h ls", "*", "sudo|--user|me|ssh|h|ls|'*'"},
        {"ssh h ls {env.TEMPLATE_TEST}", "", "ssh|h|ls|'a&{}'|''"},
        {"ssh h \"grep 'a b' {}\"", "it's", "ssh|h|grep 'a b' 'it'\\''s'"},
        {"ssh -- h 'rm {}'", "-rf", "!taken for an option"},
        {"ssh h {:raw}", "-v", "!taken for an option"},
        {"ssh h ls --", "-l", "ssh|h|ls|--|-l"},
        {"ssh h 'rm -- {}'", "-rf", "ssh|h|rm -- -rf"},
        {"ssh h \"echo '{}'\"", "x", "!outside quotes"},
        {"ssh h echo '\"' {}", "x", "!outside quotes"},
        {"ssh h 'echo \"$(cat \"{}\")\"'", "x", "!outside quotes"},
        {"ssh h 'echo \\{}'", "x", "!outside quotes"},
        {"ssh h 'true # {}'", "x", "!outside quotes"},
        {"ssh h 'cat <<END\n{}'", "x", "!outside quotes"},
        {"ssh h 'cd /; eval ls {}'", "x", "!outside quotes"},
        {"ssh h 'sudo sh -c {}'", "x", "!outside quotes"},
        {"ssh h ssh other ls", "x", "!outside quotes"},
        {"watch -n 1 ls", "a b", "watch|-n|1|ls|'a b'"},
        {"watch --interval 1 -x ls", "a b", "watch|--interval|1|-x|ls|a b"},
        {"timeout 5 grep ssh log", "a b", "timeout|5|grep|ssh|log|a b"},
        {"su me -c 'echo {}'", "x", "!script of su"},
        {"su --command='echo {}'", "x", "!script of su"},
        {"flock -w 5 lock -c 'echo {}'", "x", "!script of flock"},
        {"flock lock grep -c {}", "x", "flock|lock|grep|-c|x"},
        {"env -S 'echo {}'", "x", "!script of env"},
        {"nice python3.11 -uc 'print({})'", "x", "!script of python"},
        {"python3 -c pass", "x", "python3|-c|pass|x"},
        {"python3 -m tool -c {}", "x", "python3|-m|tool|-c|x"},
        {"perl -Mfeature=say -ne 'say {}'", "x", "!script of perl"},
        {"node -pe '{}'", "x", "!script of node"},
        {"node --print '{}'", "x", "!script of node"},
        {"awk '/{}/' log", "x", "!script of awk"},
        {"mawk -F , -v n=1 -- '/{}/' log", "x", "!script of mawk"},
        {"gawk -e 1 -e '/{}/' log", "x", "!script of gawk"},
        {"awk -v n={} '$1 == n' log", "x", "awk|-v|n=x|$1 == n|log"},
        {"awk NR==1", "x", "awk|NR==1|x"},
        {"awk -f script", "x", "awk|-f|script|x"},
        {"ssh h 'awk {} log'", "x", "!outside quotes"},
        {"python -mpydoc", "x", "python|-mpydoc|x"},
        {"perl -pi -e s/a/b/ -e s/c/d/", "x", "perl|-pi|-e|s/a/b/|-e|s/c/d/|x"},
        {"perl -e 1 -we 'say {}'", "x", "!script of perl"},
        {"ruby -e 'p {}' -e 1", "x", "!script of ruby"},
        {"perl -e 1 -- -e {}", "x", "perl|-e|1|--|-e|x"},
        {"python -c pass -c {}", "x", "python|-c|pass|-c|x"},
        {"runuser -u me -- grep -c {}", "x", "runuser|-u|me|--|grep|-c|x"},
        {"runuser -u me -- ssh h ls", "*", "runuser|-u|me|--|ssh|h|ls|'*'"},
        {"runuser me -c 'ls {}'", "x", "!script of runuser"},
        {"su me -- -c 'ls {}'", "x", "!script of su"},
        {"ssh h 'bash -l -c {}'", "x", "!outside quotes"},
        {"ssh h 'bash -o pipefail -c {}'", "x", "!outside quotes"},
        {"ssh h 'bash -c ls sh {}'", "*", "ssh|h|bash -c ls sh '*'"},
        {"ssh h 'A=1 eval {}'", "x", "!outside quotes"},
        {"ssh h 'if true; then eval {}; fi'", "x", "!outside quotes"},
        {"ssh h 'for h in a b; do ssh $h ls {}; done'", "x", "!outside quotes"},
        {"ssh h 'ssh {} uptime'", "a", "ssh|h|ssh a uptime"},
        {"ssh h 'exec ssh other ls {}'", "x", "!outside quotes"},
        {"ssh h 'ls -- .; rm {}'", "-rf", "!taken for an option"},
        {"ssh h ls -- . ';' rm", "-rf", "!taken for an option"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *actual = expand_command(rows[i].line, rows[i].value);
        assert_result(actual, rows[i].expected);
    }
}

static char *random_value(GRand *random) {
    static const char *const pieces[] = {"\"", "'",  "\\", "\n", "\r", "\t", "\x01", " ",
                                         "&",  "=",  "+",  "?",  "#",  "/",  ".",    "..",
                                         "%",  "2e", "@",  ":",  "-",  "1",  "$(x)", "`",
                                         ";",  "{}", "}",  ",",  "é",  "😀",  "true", "a"};
    GString *value = g_string_new(NULL);
    for (int n = g_rand_int_range(random, 0, 6); n > 0; n--) {
        g_string_append(value, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
    }
    return g_string_free(value, false);
}

static void assert_url_part(CURLU *url, CURLUPart part, const char *expected) {
    char *text = NULL;
    curl_url_get(url, part, &text, 0);
    g_autofree char *decoded = g_uri_unescape_string(text, NULL);
    g_assert_cmpstr(decoded, ==, expected);
    curl_free(text);
}

/* libcurl, which will fetch it, must find the value where it was put and nowhere else. */
static void check_url(const char *value) {
    g_autofree char *text = expand("http://h/a/{}/z?q={}", TEMPLATE_URL, value);
    const bool is_dots = strlen(value) <= 2 && strspn(value, ".") == strlen(value);
    g_assert_cmpint(*text == '!', ==, is_dots);
    if (is_dots) {
        return;
    }
    g_auto(GStrv) parts = g_strsplit_set(text, "/?&=", -1);
    g_assert_cmpuint(g_strv_length(parts), ==, 8);
    CURLU *url = curl_url();
    g_assert_cmpint(curl_url_set(url, CURLUPART_URL, text, 0), ==, CURLUE_OK);
    g_autofree char *path = g_strconcat("/a/", value, "/z", NULL);
    g_autofree char *query = g_strconcat("q=", value, NULL);
    assert_url_part(url, CURLUPART_HOST, "h");
    assert_url_part(url, CURLUPART_PATH, path);
    assert_url_part(url, CURLUPART_QUERY, query);
    assert_url_part(url, CURLUPART_FRAGMENT, NULL);
    curl_url_cleanup(url);
}

static void check_form(const char *value) {
    g_autofree char *text = expand("a={}&b=1", TEMPLATE_FORM, value);
    g_autoptr(GHashTable) form = g_uri_parse_params(text, -1, "&;", G_URI_PARAMS_WWW_FORM, NULL);
    g_assert_cmpuint(g_hash_table_size(form), ==, 2);
    g_assert_cmpstr(g_hash_table_lookup(form, "a"), ==, value);
}

static void check_json(const char *value) {
    g_autofree char *text = expand("[\"{}\",{}]", TEMPLATE_JSON, value);
    json_t *array = json_loads(text, 0, NULL);
    g_assert_cmpuint(json_array_size(array), ==, 2);
    g_assert_cmpstr(json_string_value(json_array_get(array, 0)), ==, value);
    const json_t *bare = json_array_get(array, 1);
    if (json_is_string(bare)) {
        g_assert_cmpstr(json_string_value(bare), ==, value);
    } else {
        g_autofree char *as_written = g_strdup_printf("[\"%s\",%s]", value, value);
        g_assert_true(json_is_number(bare) || json_is_true(bare));
        g_assert_cmpstr(text, ==, as_written);
    }
    json_decref(array);
}

static void check_header(const char *value) {
    g_autofree char *text = expand("A: {}", TEMPLATE_HEADER, value);
    g_autofree char *whole = g_strconcat("A: ", value, NULL);
    assert_result(text, strpbrk(value, "\r\n") ? "!another header" : whole);
}

static void check_argument(const char *value) {
    g_autofree char *text = expand_command("run {} -- {}", value);
    g_autofree char *whole = g_strdup_printf("run|%s|--|%s", value, value);
    json_t *parsed = strpbrk(value, " \t\r\n") ? NULL : json_loads(value, JSON_DECODE_ANY, NULL);
    assert_result(text, *value == '-' && !parsed ? "!taken for an option" : whole);
    json_decref(parsed);
}

/* GLib's reading of a line stands in for that of the remote shell. */
static void check_remote_argument(const char *value) {
    g_autofree char *text = expand_command("ssh h 'run -- {}.x'", value);
    g_auto(GStrv) words = NULL;
    g_assert_true(g_shell_parse_argv(text + strlen("ssh|h|"), NULL, &words, NULL));
    g_autofree char *whole = g_strconcat(value, ".x", NULL);
    g_assert_cmpuint(g_strv_length(words), ==, 3);
    g_assert_cmpstr(words[2], ==, whole);
}

static void test_values_stay_data(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < ROUNDS; round++) {
        g_autofree char *value = random_value(random);
        check_url(value);
        check_form(value);
        check_json(value);
        check_header(value);
        check_argument(value);
        check_remote_argument(value);
    }
}

int main(int argc, char **argv) {
    g_setenv("TEMPLATE_TEST", "a&{}", true);
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/template/expansions", test_expansions);
    g_test_add_func("/template/commands", test_commands);
    g_test_add_func("/template/values-stay-data", test_values_stay_data);
    return g_test_run();
}
