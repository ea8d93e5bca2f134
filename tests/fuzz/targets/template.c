/* A template on the first line, and then the value of all its placeholders. */
#include "job/template.h"

#include "../fuzz.h"
#include "job/template_argv.h"
#include "job/url.h"

#include <jansson.h>
#include <string.h>

static bool give_value(void *value, const char *name G_GNUC_UNUSED, bool as_json G_GNUC_UNUSED,
                       struct template_value *out, GError **error G_GNUC_UNUSED) {
    *out = *(struct template_value *)value;
    return true;
}

/* NULL if the template or the value is refused. */
static char *fill(const char *text, enum template_place place, struct template_value value) {
    GError *error = NULL;
    struct template *template = template_new(text, place, value.length % 2, &error);
    if (!fuzz_outcome(template, &error)) {
        return NULL;
    }
    char *filled = template_expand(template, give_value, &value, &error);
    if (fuzz_outcome(filled, &error)) {
        g_assert_true(g_str_has_prefix(filled, template_prefix(template)));
    }
    template_free(template);
    return filled;
}

static char *only(const char *text, const char *kept) {
    GString *out = g_string_new(NULL);
    for (; (text = strpbrk(text, kept)); text++) {
        g_string_append_c(out, *text);
    }
    return g_string_free(out, false);
}

/* No value adds a separator to those of the template itself. */
static void check_separators(const char *text, enum template_place place, const char *separators,
                             struct template_value value) {
    g_autofree char *filled = fill(text, place, value);
    g_autofree char *harmless =
        fill(text, place, (struct template_value){"xx", 2 - value.length % 2, false});
    if (filled && harmless) {
        g_autofree char *found = only(filled, separators);
        g_autofree char *expected = only(harmless, separators);
        g_assert_cmpstr(found, ==, expected);
    }
}

static void check_escaping(const char *text, struct template_value value) {
    /* A placeholder that opens a URL is meant to be one. */
    if (*text != '{') {
        check_separators(text, TEMPLATE_URL, ":/?#@&=;\\ \r\n", value);
    }
    check_separators(text, TEMPLATE_FORM, "&=+;", value);
    check_separators(text, TEMPLATE_HEADER, "\r\n", value);
    g_autofree char *json = fill(text, TEMPLATE_JSON, value);
    g_assert_true(!json || fuzz_is_json(json, strlen(json)));
}

static void check_round_trips(struct template_value value) {
    g_autofree char *form = fill("{}", TEMPLATE_FORM, value);
    g_autoptr(GBytes) decoded = g_uri_unescape_bytes(form, -1, NULL, NULL);
    g_autoptr(GBytes) given = g_bytes_new_static(value.text, value.length);
    g_assert_true(g_bytes_equal(decoded, given));

    g_autofree char *json = fill("\"{}\"", TEMPLATE_JSON, value);
    if (json) {
        json_t *string = json_loads(json, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
        g_assert_true(string && json_string_length(string) == value.length &&
                      memcmp(json_string_value(string), value.text, value.length) == 0);
        json_decref(string);
    }
}

static void try_as_url(const char *text, struct template_value value) {
    g_autofree char *url = fill(text, TEMPLATE_URL, value);
    g_autofree char *origin = url ? url_origin(url, NULL) : NULL;
    if (origin) {
        g_free(url_origin_host(origin));
    }
}

static void try_as_command(const char *text, struct template_value value) {
    g_auto(GStrv) words = g_strsplit(text, " ", 0);
    GError *error = NULL;
    g_autoptr(GPtrArray) arguments = template_argv_new((const char *const *)words, false, &error);
    if (fuzz_outcome(arguments, &error)) {
        g_auto(GStrv) argv = template_argv_expand(arguments, give_value, &value, &error);
        if (fuzz_outcome(argv, &error)) {
            g_assert_cmpuint(g_strv_length(argv), ==, arguments->len);
        }
    }
}

void fuzz_template(const char *data, size_t size) {
    g_autofree char *text = fuzz_take_line(&data, &size);
    g_autofree char *bytes = fuzz_unterminated(data, size);
    const struct template_value value = {bytes, size, false};
    check_round_trips(value);
    try_as_url(text, value);
    try_as_command(text, value);
    if (!strstr(text, ":raw}")) {
        check_escaping(text, value);
    }
}
