/* Any bytes on their way out: as a JSON body, as text to escape, and as text to redact. */
#include "../fuzz.h"
#include "base/redact.h"
#include "output/escape.h"
#include "output/scanner.h"

#include <jansson.h>
#include <string.h>

#define SECRET "hunter2hunter2"

/* NULL unless it is JSON. */
static GString *compact(const char *data, size_t size, size_t piece_size) {
    g_autoptr(GString) out = g_string_new(NULL);
    struct scanner scanner = {0};
    for (size_t at = 0; at < size; at += piece_size) {
        if (!scanner_feed(&scanner, data + at, MIN(piece_size, size - at), out)) {
            return NULL;
        }
    }
    return scanner_complete(&scanner) ? g_steal_pointer(&out) : NULL;
}

static json_t *load(const char *data, size_t size, json_error_t *fault) {
    return json_loadb(data, size, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL,
                      fault);
}

/* The scanner agrees with jansson, wherever that can hold the value. */
static void check_scanner(const char *data, size_t size) {
    g_autofree char *bytes = fuzz_unterminated(data, size);
    g_autoptr(GString) whole = compact(bytes, size, size);
    g_autoptr(GString) by_byte = compact(bytes, size, 1);
    g_assert_cmpstr(whole ? whole->str : NULL, ==, by_byte ? by_byte->str : NULL);
    if (!g_utf8_validate_len(data, size, NULL)) {
        return;
    }
    json_error_t fault;
    json_t *value = load(data, size, &fault);
    if (value && whole) {
        json_t *compacted = load(whole->str, whole->len, NULL);
        g_assert_true(json_equal(value, compacted));
        g_assert_null(strpbrk(whole->str, "\r\n"));
        json_decref(compacted);
    } else if (value) {
        g_assert_cmpuint(size, >, 2 * SCANNER_DEPTH_MAX);
    } else if (whole) {
        g_assert_true(json_error_code(&fault) == json_error_numeric_overflow ||
                      json_error_code(&fault) == json_error_null_byte_in_key);
    }
    json_decref(value);
}

static void check_escapes(const char *text) {
    g_autoptr(GString) out = g_string_new(NULL);
    escape_json(out, text);
    json_t *string = load(out->str, out->len, NULL);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_assert_cmpstr(json_string_value(string), ==, valid);
    json_decref(string);

    escape_controls(g_string_truncate(out, 0), text);
    g_assert_true(g_utf8_validate(out->str, -1, NULL));
    for (const char *at = out->str; *at; at = g_utf8_next_char(at)) {
        g_assert_false(g_unichar_iscntrl(g_utf8_get_char(at)));
    }
}

static void check_hidden(char *redacted) {
    g_assert_null(strstr(redacted, SECRET));
    g_free(redacted);
}

/* Whatever else a URL or a command holds, a secret in its usual place does not show. */
static void check_redaction(const char *text) {
    g_free(redact_url(text));
    g_free(redact_text(text));
    g_free(redact_key(text, text));
    g_auto(GStrv) words = g_strsplit(text, " ", 0);
    g_auto(GStrv) redacted = redact_argv(words);
    g_assert_cmpuint(g_strv_length(redacted), ==, g_strv_length(words));
    if (strstr(text, SECRET)) {
        return;
    }
    g_autofree char *part = g_uri_escape_string(text, "!$()*+,;=:", false);
    g_autofree char *url =
        g_strdup_printf("https://u:" SECRET "@example.com/%s?q=%s&token=" SECRET, part, part);
    check_hidden(redact_url(url));
    g_autoptr(GString) line = g_string_new("curl -d ");
    escape_word(line, text);
    g_string_append(line, " -H 'Authorization: Bearer " SECRET "'");
    check_hidden(redact_text(line->str));
}

void fuzz_output(const char *data, size_t size) {
    check_scanner(data, size);
    check_escapes(data);
    check_redaction(data);
}
