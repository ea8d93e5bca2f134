/* curl's arguments, one to a line; an empty line; and text for its config files and its -D. */
#include "../fuzz.h"
#include "exec/curl/call.h"
#include "exec/curl/config.h"
#include "exec/curl/glob.h"
#include "exec/curl/shim/heads.h"

#include <string.h>

/* What every config file holds. A curl_file_reader has no other way to be told. */
static const char *config_text;

static char *read_config(const char *path G_GNUC_UNUSED) {
    return g_strdup(config_text);
}

static void try_target(const struct curl_group *group, const struct curl_target *target) {
    g_assert_nonnull(curl_group_method(group, target));
    struct curl_glob *glob =
        target->url ? curl_glob_new(target->url, curl_group_has(group, "globoff")) : NULL;
    if (!glob) {
        return;
    }
    const uint64_t count = curl_glob_count(glob);
    g_assert_cmpuint(count, >, 0);
    g_autofree char *url = curl_glob_expand(glob, count - 1);
    g_assert_true(strpbrk(target->url, "{}[]") || strcmp(url, target->url) == 0);
    g_free(curl_group_full_url(group, url));
    g_free(curl_glob_fill(glob, count / 2, target->output ? target->output : "#1"));
    curl_glob_free(glob);
}

static void try_call(char **arguments) {
    struct curl_call *call = curl_call_parse((const char *const *)arguments, read_config);
    g_assert_cmpuint(call->groups->len, >, 0);
    g_assert_cmpuint(call->options_end, <=, g_strv_length(arguments));
    for (guint i = 0; i < call->groups->len; i++) {
        const struct curl_group *group = call->groups->pdata[i];
        for (guint n = 0; n < group->targets->len; n++) {
            try_target(group, &g_array_index(group->targets, struct curl_target, n));
        }
    }
    curl_call_free(call);
}

/* Whatever a value holds, it is read back as that one value. */
static void check_config_round_trip(const char *value) {
    g_autoptr(GString) text = g_string_new(NULL);
    curl_config_append(text, "--header", value);
    char *rest = text->str;
    struct curl_config_line line;
    g_assert_true(curl_config_next(&line, &rest));
    g_assert_cmpstr(line.value, ==, value);
    g_assert_false(curl_config_next(&line, &rest));
}

static void take_line(void *lines, const char *line, size_t size) {
    g_string_append_len(lines, line, (gssize)size);
}

static void take_head(void *lines G_GNUC_UNUSED, const GString *head,
                      bool may_be_last G_GNUC_UNUSED) {
    g_assert_true(g_str_has_prefix(head->str, "HTTP/"));
}

static void check_heads(const char *data, size_t size) {
    g_autoptr(GString) lines = g_string_new(NULL);
    struct heads heads = heads_new(size % 2, take_line, take_head, lines);
    heads_feed(&heads, data, size);
    heads_feed(&heads, "\n", 1);
    g_assert_true(lines->len == size + 1 && memcmp(lines->str, data, size) == 0);
    heads_clear(&heads);
}

void fuzz_curl(const char *data, size_t size) {
    g_auto(GStrv) arguments = fuzz_take_words(&data, &size);
    config_text = data;
    try_call(arguments);
    check_config_round_trip(data);
    check_heads(data, size);
}
