#include "input/excerpt.h"

#include "base/redact.h"

#include <glib.h>

#define BYTES_EXAMINED 4096
#define CHARACTERS_SHOWN 100

struct excerpt excerpt_of(const char *text) {
    g_autofree char *start = g_strndup(text, BYTES_EXAMINED);
    g_autofree char *valid = g_utf8_make_valid(start, -1);
    g_autofree char *redacted = redact_text(valid);
    g_autoptr(GString) shown = g_string_new(NULL);
    const char *at = redacted;
    for (int count = 0; *at && count < CHARACTERS_SHOWN; count++, at = g_utf8_next_char(at)) {
        const gunichar c = g_utf8_get_char(at);
        if (g_unichar_iscntrl(c)) {
            g_string_append_printf(shown, "\\x%02x", c);
        } else {
            g_string_append_unichar(shown, c);
        }
    }
    struct excerpt out;
    g_snprintf(out.text, sizeof out.text, "\"%s%s\"", shown->str, *at ? "..." : "");
    return out;
}
