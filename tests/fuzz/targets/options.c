/* Arguments, one to a line; an empty line; and the config file, which -H @FILE can name too. */
#include "cli/options.h"

#include "../fuzz.h"
#include "base/duration.h"

#include <string.h>

/* The parser opens the files that it is given, and those must be in the target's own folder. */
static bool may_name_outside_file(const char *data, size_t size) {
    return memmem(data, size, "--config", strlen("--config")) ||
           (memchr(data, '@', size) && memchr(data, '/', size));
}

static void check_rules(const GArray *rules) {
    for (guint i = 0; i < rules->len; i++) {
        const struct rule *rule = &g_array_index(rules, struct rule, i);
        g_assert_true(rule->count > 0 && rule->count <= AMOUNT_MAX);
        g_assert_true(rule->burst > 0 && rule->burst <= AMOUNT_MAX);
        g_assert_true(rule->period > 0 && rule->period <= DURATION_MAX);
        g_assert_true(rule->margin >= 0 && rule->margin <= DURATION_MAX);
    }
}

static void check(const struct options *options) {
    check_rules(options->limits.rates);
    check_rules(options->limits.total_rates);
    for (const char **header = options->http.headers; header && *header; header++) {
        g_assert_null(strpbrk(*header, "\r\n"));
    }
    g_assert_true(!options->http.method || !strpbrk(options->http.method, " \r\n"));
    g_assert_true(options->dynamic.reserve.share >= 0 && options->dynamic.reserve.share <= 1);
    g_assert_true(options->control.halt.share >= 0 && options->control.halt.share <= 1);
    g_assert_cmpint(options->input.shard.index, <=, options->input.shard.count);
    for (guint i = 0; options->serve.profiles && i < options->serve.profiles->len; i++) {
        check(options->serve.profiles->pdata[i]);
    }
}

void fuzz_options(const char *data, size_t size) {
    if (may_name_outside_file(data, size)) {
        return;
    }
    g_auto(GStrv) words = fuzz_take_words(&data, &size);
    fuzz_write_file("config", data, size);

    /* An option must not come before the command's name. */
    const bool has_command = words[0] && words[0][0] != '-';
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (has_command) {
        g_strv_builder_add(builder, words[0]);
    }
    g_strv_builder_add(builder, "--config=config");
    for (char **word = words + has_command; *word; word++) {
        g_strv_builder_add(builder, *word);
    }
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    g_auto(GStrv) environment = g_environ_setenv(NULL, "HOME", g_getenv("HOME"), true);

    GError *error = NULL;
    struct options *options = options_parse(arguments, environment, &error);
    if (fuzz_outcome(options, &error) && !options->answer) {
        check(options);
    }
    options_free(options);
}
