#include "job/template_escape.h"

#include <string.h>

const char *template_escape_nothing(GString *out, const struct template_value *value) {
    if (memchr(value->text, '\0', value->length)) {
        return "holds a NUL byte";
    }
    g_string_append_len(out, value->text, (gssize)value->length);
    return NULL;
}

const char *template_escape_header(GString *out, const struct template_value *value) {
    if (memchr(value->text, '\n', value->length) || memchr(value->text, '\r', value->length)) {
        return "holds a line break, which would start another header";
    }
    return template_escape_nothing(out, value);
}

/* GLib's escaper stops at a NUL, and its variant for bytes allocates for each value. */
const char *template_escape_percent(GString *out, const struct template_value *value) {
    static const char hex[] = "0123456789ABCDEF";
    const size_t used = out->len;
    char *to = g_string_set_size(out, used + value->length * strlen("%00"))->str + used;
    for (const char *at = value->text, *end = at + value->length; at < end; at++) {
        const char c = *at;
        if (g_ascii_isalnum(c) || c == '-' || c == '.' || c == '_' || c == '~') {
            *to++ = c;
        } else {
            *to++ = '%';
            *to++ = hex[(guchar)c >> 4];
            *to++ = hex[c & 0xf];
        }
    }
    g_string_truncate(out, (size_t)(to - out->str));
    return NULL;
}

const char *template_escape_file_name(GString *out, const struct template_value *value) {
    for (const char *at = value->text, *end = at + value->length; at < end; at++) {
        if (*at == '/' || g_ascii_iscntrl(*at)) {
            g_string_append_printf(out, "%%%02X", (unsigned)*at);
        } else {
            g_string_append_c(out, *at);
        }
    }
    return NULL;
}

static bool is_plain_word(const struct template_value *value) {
    for (size_t i = 0; i < value->length; i++) {
        if (!g_ascii_isalnum(value->text[i]) && !strchr("+-./:@_", value->text[i])) {
            return false;
        }
    }
    return value->length > 0;
}

/* A backslash goes outside the quotes, since fish gives it a meaning inside them. */
const char *template_escape_shell(GString *out, const struct template_value *value) {
    if (is_plain_word(value) || memchr(value->text, '\0', value->length)) {
        return template_escape_nothing(out, value);
    }
    g_string_append_c(out, '\'');
    for (const char *at = value->text, *end = at + value->length; at < end; at++) {
        if (*at == '\'' || *at == '\\') {
            g_string_append_printf(out, "'\\%c'", *at);
        } else {
            g_string_append_c(out, *at);
        }
    }
    g_string_append_c(out, '\'');
    return NULL;
}

const char *template_escape_shell_argument(GString *out, const struct template_value *value) {
    return template_escape_is_option(value->text, value->length)
               ? TEMPLATE_OPTION_FAULT
               : template_escape_shell(out, value);
}

bool template_escape_is_option(const char *text, size_t length) {
    return length > 0 && *text == '-' && !template_escape_is_number(text, length);
}

const char *template_escape_json_string(GString *out, const struct template_value *value) {
    g_string_append_c(out, '"');
    const char *fault = template_escape_json_text(out, value);
    g_string_append_c(out, '"');
    return fault;
}

const char *template_escape_json_text(GString *out, const struct template_value *value) {
    const char *end = value->text + value->length;
    for (const char *at = value->text; at < end;) {
        const char *next = at + 1;
        if (*at == '"' || *at == '\\') {
            g_string_append_c(out, '\\');
            g_string_append_c(out, *at);
        } else if (*at == '\n') {
            g_string_append(out, "\\n");
        } else if ((guchar)*at < ' ') {
            g_string_append_printf(out, "\\u%04x", (unsigned)*at);
        } else if ((guchar)*at < 0x80) {
            g_string_append_c(out, *at);
        } else if (g_unichar_validate(g_utf8_get_char_validated(at, end - at))) {
            next = g_utf8_next_char(at);
            g_string_append_len(out, at, next - at);
        } else {
            return "is not UTF-8, as JSON must be; name the input's encoding with --encoding";
        }
        at = next;
    }
    return NULL;
}

static bool skip_one_of(const char **at, const char *end, const char *set) {
    const bool found = *at < end && **at && strchr(set, **at);
    *at += found;
    return found;
}

static bool skip_digits(const char **at, const char *end) {
    const char *start = *at;
    while (*at < end && g_ascii_isdigit(**at)) {
        ++*at;
    }
    return *at > start;
}

bool template_escape_is_number(const char *text, size_t length) {
    const char *end = text + length;
    skip_one_of(&text, end, "-");
    if (!skip_one_of(&text, end, "0") && !skip_digits(&text, end)) {
        return false;
    }
    if (skip_one_of(&text, end, ".") && !skip_digits(&text, end)) {
        return false;
    }
    if (skip_one_of(&text, end, "eE")) {
        skip_one_of(&text, end, "+-");
        return skip_digits(&text, end) && text == end;
    }
    return text == end;
}

static bool is_word(const struct template_value *value, const char *word) {
    return value->length == strlen(word) && memcmp(value->text, word, value->length) == 0;
}

const char *template_escape_json_value(GString *out, const struct template_value *value) {
    const bool bare = value->is_json || template_escape_is_number(value->text, value->length) ||
                      is_word(value, "true") || is_word(value, "false") || is_word(value, "null");
    return bare ? template_escape_nothing(out, value) : template_escape_json_string(out, value);
}
