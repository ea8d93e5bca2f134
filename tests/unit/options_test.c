#include "cli/table.h"

#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

static void write_file(const char *path, const char *text) {
    g_remove(path);
    g_assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

/* `line` is as typed in a shell, after any NAME=value words. `config` is the default file. */
static struct options *parse(const char *line, const char *config, GError **error) {
    write_file("ratelim/config", config ? config : "");
    g_autofree char *here = g_get_current_dir();
    g_auto(GStrv) environment = g_environ_setenv(NULL, "XDG_CONFIG_HOME", here, TRUE);
    environment = g_environ_setenv(environment, "HOME", "/home/u", TRUE);
    g_auto(GStrv) words = NULL;
    g_assert_true(g_shell_parse_argv(line, NULL, &words, NULL));
    char **word = words;
    for (; *word && g_ascii_isupper(**word); word++) {
        g_auto(GStrv) pair = g_strsplit(*word, "=", 2);
        environment = g_environ_setenv(environment, pair[0], pair[1], TRUE);
    }
    return options_parse(word, environment, error);
}

static void add_list(GString *text, const char *name, const char *const *list) {
    g_autofree char *joined = list ? g_strjoinv("|", (char **)list) : g_strdup("");
    g_string_append_printf(text, "%s=%s ", name, joined);
}

static void add_text(GString *text, const char *name, const char *value) {
    add_list(text, name, (const char *[]){value, NULL});
}

static char *describe(const struct options *o) {
    GString *text = g_string_new(" rates=");
    for (guint i = 0; i < o->limits.rates->len; i++) {
        const struct rule *rule = &g_array_index(o->limits.rates, struct rule, i);
        g_string_append_printf(text, "%s,", rule_format(rule).text);
    }
    g_string_append(text, " exits=");
    for (const int *code = o->control.retry_exits; code && *code; code++) {
        g_string_append_printf(text, "%d,", *code);
    }
    g_string_append_printf(
        text,
        " jobs=%d order=%d host=%d quiet=%d verbose=%d format=%d cost=%g priority=%g size=%.0f "
        "wait=%d,%d halt=%d,%d,%g breaker=%d,%d shard=%d/%d reserve=%g,%g ",
        (int)o->limits.jobs, o->output.keep_order, o->limits.per_host, o->output.quiet,
        o->output.verbose, (int)o->input.format, cost_units(o->limits.cost.requests),
        o->control.priority_value, (double)o->http.max_size,
        (int)(o->control.max_wait / USEC_SECOND), o->control.max_wait_given, o->control.halt.now,
        (int)o->control.halt.failures, o->control.halt.share, (int)o->control.breaker.failures,
        (int)(o->control.breaker.cooldown / USEC_SECOND), (int)o->input.shard.index,
        (int)o->input.shard.count, cost_units(o->dynamic.reserve.fixed), o->dynamic.reserve.share);
    add_text(text, "id", o->sharing.id);
    add_text(text, "dir", o->sharing.state_dir);
    add_text(text, "key", o->limits.key);
    add_text(text, "url", o->input.url);
    add_list(text, "files", o->input.files);
    add_list(text, "command", o->input.command);
    add_list(text, "headers", o->http.headers);
    add_list(text, "fields", o->dynamic.quota_fields);
    return g_string_free(text, FALSE);
}

static void test_accepted(void) {
    static const struct {
        const char *line, *config, *expected;
    } rows[] = {
        {"-", NULL, "jobs=64"},
        {"-", NULL, "wait=7200,0"},
        {"-", NULL, "size=4294967296"},
        {"-r 5/s --rate=9/h -r2/m", NULL, "rates=5/s,9/h,2/m,"},
        {"-kj8", NULL, "jobs=8 order=1"},
        {"a -k - b -- c -k --", NULL, "files=a|-|b command=c|-k|--"},
        {"--input-format csv", NULL, "format=5"},
        {"--retry-on-exit 7,2-4 --retry-on-exit '3, 9'", NULL, "exits=7,2,3,4,9,"},
        {"--max-size 1.5M --max-wait 0", NULL, "size=1572864 wait=0,1"},
        {"--halt now,fail=25% --breaker 3", NULL, "halt=1,0,0.25 breaker=3,60"},
        {"--halt soon,fail=2 --breaker 3,5s", NULL, "halt=0,2,0 breaker=3,5"},
        {"--shard 2/3 --reserve 10%", NULL, "shard=2/3 reserve=0,0.1"},
        {"--quota-cmd x --quota-field limit=a --quota-field reset=b", NULL,
         "fields=limit=a|reset=b"},
        {"wait --id a --cost 2.5 --priority -3", NULL, "cost=2.5 priority=-3"},
        {"try --id a --key --help", NULL, "key=--help"},
        {"try --redis redis://h", "[default]\nrate=1/s", "rates=1/s,"},
        {"try --id a", NULL, "dir=/home/u/.local/state/ratelim"},
        {"XDG_STATE_HOME=/s try --id a", NULL, "dir=/s/ratelim"},
        {"try", "id=a\nstate-dir=~/s", "id=a dir=/home/u/s"},
        {"try", "id\u00A0=\u00A0a\u00A0", "id=a"},
        {"RATELIM_ID=b try", "id=a", "id=b"},
        {"RATELIM_ID= try", "id=a", "id=a"},
        {"RATELIM_ID=b try --id c", "id=a", "id=c"},
        {"--id a", "rate=1/s\n[a]\nrate=2/s\nrate=3/m\n[b]\nrate=4/s", "rates=2/s,3/m,"},
        {"--id a -r 9/s", "[a]\nrate=2/s\nrate=3/m", "rates=9/s,"},
        {"--id a", "\xEF\xBB\xBF; x\r\n [ a ] # y\r\n\r\n\tRate : \"2/s\" ; z\rrate=3/m # w",
         "rates=2/s,3/m,"},
        {"try --id a", "jobs=nonsense\nheader=@missing", "jobs=64"},
        {"--keep-order=false", "keep_order", "order=0"},
        {"-v", "quiet=yes", "quiet=0 verbose=1"},
        {"--per-host", "key={a}", "key="},
        {"reset --id a", "key={a}", "key="},
        {"-- echo", "url=http://h/{}", "url="},
        {"-H 'a: 3'", "header=A: 1\nheader='B: 2 # 4'", "headers=a: 3|B: 2 # 4"},
        {"-H @headers -H 'C: 3'", NULL, "headers=A: 1|B: 2|C: 3"},
    };
    write_file("headers", "\xEF\xBB\xBF"
                          "A: 1 \r\n\r\n# note\r\n  B: 2");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GError) error = NULL;
        struct options *options = parse(rows[i].line, rows[i].config, &error);
        g_assert_no_error(error);
        g_autofree char *got = describe(options);
        g_autofree char *expected = g_strdup_printf(" %s ", rows[i].expected);
        if (!strstr(got, expected)) {
            g_printerr("%s: no%sin%s\n", rows[i].line, expected, got);
            g_test_fail();
        }
        options_free(options);
    }
}

static void test_refused(void) {
    static const struct {
        const char *line, *config, *message;
    } rows[] = {
        {"--rate 20", NULL, "--rate 20: add a period"},
        {"--raet 1/s", NULL, "did you mean --rate?"},
        {"-rate 1/s", NULL, "did you mean --rate?"},
        {"stauts", NULL, "did you mean status?"},
        {"--id a try", NULL, "put the command first"},
        {"-r", NULL, "--rate needs a value"},
        {"try --id a -j 2", NULL, "--jobs is not for try; it is for a list run"},
        {"try --id a hunter2", NULL, "stray argument"},
        {"try -r 1/s", NULL, "try needs --id"},
        {"exec --id a", NULL, "give a command after --"},
        {"wait --id a -- true", NULL, "wait runs no command"},
        {"reset --id a --key ''", NULL, "--key: the value is empty"},
        {"wait --id a --priority high", NULL, "not a number"},
        {"--key a --per-host", NULL, "--key: cannot be used with --per-host"},
        {"--url x -- y", NULL, "cannot be used with -- COMMAND"},
        {"--data a --data b", NULL, "only once"},
        {"--cert-key k", NULL, "--cert-key needs --cert"},
        {"-r 5/s --burst 6", NULL, "--algorithm bucket"},
        {"-r 1a/s -r 1b/s --cost c=1 --settle d=x", NULL, "at most 3 named units"},
        {"--rate-for hunter2", NULL, "--rate-for: give a key and its rate, as in premium=1000/m"},
        {"--settle x", NULL, "write UNIT=PATH, as in tokens=usage.total_tokens"},
        {"--usr=a:hunter2", NULL, "did you mean --user?"},
        {"'--user a:hunter2'", NULL, "--user: give its value as the next argument"},
        {"-u hunter2", NULL, "--user: write USER:PASSWORD, or USER: for no password"},
        {"-H 'Bearer hunter2'", NULL, "--header: not a header; write \"Name: value\""},
        {"-H 'A: 1\nB: hunter2'", NULL, "line break"},
        {"-X 'GET\n'", NULL, "--request: give one word, such as POST"},
        {"-H @/dev/null", NULL, "/dev/null holds no header"},
        {"-H @/dev/zero", NULL, "larger than 1 MiB"},
        {"-r redis://:hunter2@h", NULL, "start with a number"},
        {"-H @ratelim/config -o ./ratelim/config", NULL, "--output: would overwrite"},
        {"--stats ratelim/config", NULL, "--stats: would overwrite"},
        {"--config missing", NULL, "missing: No such file"},
        {"--config ''", NULL, "--config: the value is empty"},
        {"-", "\n[other]\nraet=1/s", "config:3: unknown key \"raet\" (did you mean rate?)"},
        {"-", "hunter2", "config:1: unknown key; write a long option, as in rate = 20/s"},
        {"-", "\r\njobs=0", "config:2: jobs 0: give a whole number"},
        {"-", "[a", "config:1: write a section"},
        {"-", "[a]\nid=b", "config:2: a section's name is its id"},
        {"-", "user = a:hunter2 # me", "config:1: user: the # may start a comment"},
        {"--id gh", "[GH]\nrate=1/s", "only in letter case"},
        {"try --id a", "key={a}", "config:1: key: only a list can fill a template"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(parse(rows[i].line, rows[i].config, &error));
        g_assert_error(error, ERROR_DOMAIN, ERROR_USAGE);
        if (!strstr(error->message, rows[i].message) || strstr(error->message, "hunter2")) {
            g_printerr("%s: %s\n", rows[i].line, error->message);
            g_test_fail();
        }
    }
}

static void test_table(void) {
    for (const struct option_spec *option = table; option->name; option++) {
        g_assert_true(table_find(option->name) == option);
        g_assert_true(!option->letter || table_find_letter(option->letter) == option);
        g_assert_true(!option->rival || table_find(option->rival));
        g_assert_true(!option->placeholder == (!option->kind || option->kind == &value_flag));
        g_auto(GStrv) needs = g_strsplit(option->needs ? option->needs : "", "|", 0);
        for (char **name = needs; *name; name++) {
            g_assert_nonnull(table_find(*name));
        }
    }
}

static void test_help(void) {
    for (enum command command = 0; command < COMMAND_COUNT; command++) {
        const char *name = commands[command].name;
        g_autofree char *line = g_strconcat(name ? name : "", " --help", NULL);
        struct options *options = parse(line, "a broken file", NULL);
        g_assert_true(!strstr(options->answer, "--jobs") ==
                      (command != COMMAND_RUN && command != COMMAND_WRAP));
        g_auto(GStrv) lines = g_strsplit(options->answer, "\n", 0);
        for (char **text = lines; *text; text++) {
            g_assert_cmpuint(strlen(*text), <=, 80);
        }
        options_free(options);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/options/accepted", test_accepted);
    g_test_add_func("/options/refused", test_refused);
    g_test_add_func("/options/table", test_table);
    g_test_add_func("/options/help", test_help);

    g_autofree char *folder = g_dir_make_tmp("options-XXXXXX", NULL);
    g_assert_true(folder && chdir(folder) == 0 && g_mkdir("ratelim", 0700) == 0);
    const int status = g_test_run();
    g_remove("headers");
    g_remove("ratelim/config");
    g_remove("ratelim");
    g_remove(folder);
    return status;
}
