#include "output/escape.h"

#include <string.h>

/* A backslash and a letter where there is one; else `prefix` and two hex digits. */
static void append_escape(GString *out, unsigned char c, const char *prefix) {
    static const char letters[] = {
        ['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r', ['"'] = '"', ['\\'] = '\\'};
    static const char hex[] = "0123456789abcdef";
    g_string_append_c(out, '\\');
    if (c < sizeof letters && letters[c]) {
        g_string_append_c(out, letters[c]);
    } else {
        g_string_append(out, prefix);
        g_string_append_c(out, hex[c / 16]);
        g_string_append_c(out, hex[c % 16]);
    }
}

void escape_json_bytes(GString *out, const char *data, size_t size) {
    const char *copied = data;
    for (const char *at = data; at < data + size; at++) {
        const unsigned char c = (unsigned char)*at;
        if (c < ' ' || c == '"' || c == '\\') {
            g_string_append_len(out, copied, at - copied);
            append_escape(out, c, "u00");
            copied = at + 1;
        }
    }
    g_string_append_len(out, copied, data + size - copied);
}

void escape_json(GString *out, const char *text) {
    g_autofree char *repaired =
        g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
    const char *valid = repaired ? repaired : text;
    g_string_append_c(out, '"');
    escape_json_bytes(out, valid, strlen(valid));
    g_string_append_c(out, '"');
}

void escape_controls(GString *out, const char *text) {
    for (const char *at = text; *at;) {
        const gunichar c = g_utf8_get_char_validated(at, -1);
        if (g_unichar_validate(c) && !g_unichar_iscntrl(c)) {
            g_string_append_unichar(out, c);
            at = g_utf8_next_char(at);
        } else {
            append_escape(out, (unsigned char)*at++, "x");
        }
    }
}

void escape_word(GString *out, const char *word) {
    if (*word && !word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "%+,-./:=@_")]) {
        g_string_append(out, word);
        return;
    }
    g_autofree char *quoted = g_shell_quote(word);
    g_string_append(out, quoted);
}
