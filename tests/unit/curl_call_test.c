#include "exec/curl/call.h"
#include "exec/curl/config.h"
#include "exec/curl/glob.h"
#include "exec/curl/line.h"

static char *read_config(const char *path) {
    if (g_str_equal(path, "loop")) {
        return g_strdup("config loop");
    }
    return g_str_equal(path, "file")
               ? g_strdup("# note\r\n silent\nurl = \"u\"\n-H \"a: \\\"b\\\"\"\nuser:me:pw\n")
               : NULL;
}

/* Settings, then each target as URL>OUTPUT<UPLOAD, with | between groups. */
static char *describe(const struct curl_call *call) {
    GString *text = g_string_new(call->makes_nothing ? "nothing "
                                 : call->has_unknown ? "unknown "
                                                     : "");
    for (guint g = 0; g < call->groups->len; g++) {
        const struct curl_group *group = call->groups->pdata[g];
        g_string_append(text, g ? "| " : "");
        for (guint i = 0; i < group->settings->len; i++) {
            const struct curl_setting *one =
                &g_array_index(group->settings, struct curl_setting, i);
            g_string_append_printf(text, "%s%s%s%s ", one->negated ? "!" : "", one->name,
                                   one->value ? "=" : "", one->value ? one->value : "");
        }
        for (guint i = 0; i < group->urls; i++) {
            const struct curl_target *to = &g_array_index(group->targets, struct curl_target, i);
            g_string_append_printf(text, "%s>%s<%s ", to->url,
                                   to->remote_name ? "O"
                                   : to->output    ? to->output
                                                   : "",
                                   to->upload ? to->upload : "");
        }
    }
    return g_strchomp(g_string_free(text, false));
}

static void test_arguments(void) {
    static const char *const cases[][2] = {
        {"-sSLXPUT -m 3 u", "silent show-error location request=PUT max-time=3 u><"},
        {"--sil --no-fail -N --data -x u", "silent !fail !buffer data=-x u><"},
        {"a b c -o x -O -T f", "a>x<f b>O< c><"},
        {"a --remote-name-all b", "a>< b>O<"},
        {"-I a -: -d 1 --url b", "head a>< | data=1 b><"},
        {"-- -a", "-a><"},
        {"-K file v", "silent header=a: \"b\" user=me:pw u>< v><"},
        {"-K missing u", "unknown u><"},
        {"-K loop u", "unknown u><"},
        {"--da u", "unknown u><"},
        {"--no-data u", "unknown u><"},
        {"u -V", "nothing u><"},
        {"u -H", "nothing u><"},
        {"-s", "nothing silent"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *line = g_strconcat("-q ", cases[i][0], NULL);
        g_auto(GStrv) words = g_strsplit(line, " ", -1);
        struct curl_call *call = curl_call_parse((const char *const *)words, read_config);
        g_array_remove_index(((struct curl_group *)call->groups->pdata[0])->settings, 0);
        g_autofree char *found = describe(call);
        g_assert_cmpstr(found, ==, cases[i][1]);
        curl_call_free(call);
    }
}

static void test_config_round_trip(void) {
    const char *value = " a\t\"b\" \\n\r\n#=";
    g_autoptr(GString) text = g_string_new(NULL);
    curl_config_append(text, "--data", value);
    char *rest = text->str;
    struct curl_config_line line;
    g_assert_true(curl_config_next(&line, &rest));
    g_assert_cmpstr(line.option, ==, "--data");
    g_assert_cmpstr(line.value, ==, value);
    g_assert_false(curl_config_next(&line, &rest));
}

static void test_globs(void) {
    static const char *const cases[][2] = {
        {"{a,,b\\,}[08-10:2]", "a08 a10 08 10 b,08 b,10"},
        {"[x-z]", "x y z"},
        {"http://[::1]/a[]\\{", "http://[::1]/a[]{"},
        {"[2-1]", NULL},
        {"[1-3:5]", NULL},
        {"{a,{b}}", NULL},
        {"{}", NULL},
        {"a]", NULL},
        {"[1-", NULL},
        {"[a", NULL},
        {"[1-9999999999][1-9999999999]", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct curl_glob *glob = curl_glob_new(cases[i][0], false);
        g_autoptr(GString) all = g_string_new(NULL);
        for (uint64_t n = 0; glob && n < curl_glob_count(glob); n++) {
            g_autofree char *url = curl_glob_expand(glob, n);
            g_string_append_printf(all, "%s%s", n ? " " : "", url);
        }
        g_assert_cmpstr(glob ? all->str : NULL, ==, cases[i][1]);
        curl_glob_free(glob);
    }
    struct curl_glob *glob = curl_glob_new("{a,b}/[1-1000000000]", false);
    g_autofree char *name = curl_glob_fill(glob, 1000000001, "#2-#1-#3#");
    g_assert_cmpstr(name, ==, "2-b-#3#");
    curl_glob_free(glob);
}

static void test_lines(void) {
    static const struct {
        const char *text, *words, *origin;
        bool is_plain, is_first;
    } cases[] = {
        {"curl 'http://a/?x&y' \\\n -d $'1\\n\\u0021\\'' # note", "curl|http://a/?x&y|-d|1\n!'",
         "http://a", true, true},
        {"curl -e http://r \"B:80/\\$\" a\\ b", "curl|-e|http://r|B:80/$|a b", "http://b", true,
         true},
        {"T=1 curl -H \"A: $T\" https://a/?q", "curl|-H|A: $T|https://a/?q", "https://a", false,
         true},
        {"curl http://a 2>&1 | jq . && ls", "curl|http://a|2", "http://a", false, true},
        {"curl http://$H/", "curl|http://$H/", NULL, false, true},
        {"curl http://a/{1,2}", "curl|http://a/{1,2}", "http://a", false, true},
        {"curl http://a & ls", "curl|http://a", "http://a", false, false},
        {"curl http://a -d \"$(pop)\"", "curl|http://a|-d|$(pop)", "http://a", false, false},
        {"ls; curl http://a", NULL, NULL, false, false},
        {"curlie http://a", NULL, NULL, false, false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct job *job = job_new(JOB_SHELL);
        job->cmd = g_strdup(cases[i].text);
        struct curl_line line = curl_line_read(job);
        g_autofree char *words = line.words ? g_strjoinv("|", line.words) : NULL;
        g_assert_cmpstr(words, ==, cases[i].words);
        g_assert_cmpint(line.is_plain, ==, cases[i].is_plain);
        g_assert_cmpint(line.is_first, ==, cases[i].is_first);
        curl_line_place(job, false);
        g_assert_cmpstr(job->origin, ==, cases[i].origin);
        curl_line_clear(&line);
        job_free(job);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/curl/arguments", test_arguments);
    g_test_add_func("/curl/config-round-trip", test_config_round_trip);
    g_test_add_func("/curl/globs", test_globs);
    g_test_add_func("/curl/lines", test_lines);
    return g_test_run();
}
