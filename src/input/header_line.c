#include "input/header_line.h"

#include <string.h>

size_t header_line_token_length(const char *text) {
    return strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "!#$%&'*+-.^_`|~");
}

bool header_line_check(const char *line, GError **error) {
    const size_t name = header_line_token_length(line);
    if (name == 0 || (line[name] != ':' && strcmp(line + name, ";") != 0)) {
        return error_set(error, ERROR_USAGE,
                         "a header is written \"Name: value\", with a plain name");
    }
    return !strpbrk(line, "\r\n") ||
           error_set(error, ERROR_USAGE,
                     "%.*s holds a line break, which would start another header",
                     (int)MIN(name, 60), line);
}

bool header_line_is_among(const char *line, const char *const *lines) {
    const size_t name = header_line_token_length(line);
    for (; lines && *lines; lines++) {
        if (header_line_token_length(*lines) == name &&
            g_ascii_strncasecmp(*lines, line, name) == 0) {
            return true;
        }
    }
    return false;
}
