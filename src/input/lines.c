#include "input/lines.h"

#include "input/shell_line.h"

#include <string.h>

/* Text copied from a page or a chat brings a no-break or zero-width space along. */
static const char *const wide_spaces[] = {"\xc2\xa0", "\xe2\x80\x8b"};

/* The length of the space that starts `text`, or with `at_end` ends it; 0 if there is none. */
static size_t measure_space(const char *text, size_t length, bool at_end) {
    if (length == 0) {
        return 0;
    }
    const char edge = text[at_end ? length - 1 : 0];
    for (size_t i = 0; (guchar)edge >= 0x80 && i < G_N_ELEMENTS(wide_spaces); i++) {
        const size_t size = strlen(wide_spaces[i]);
        if (size <= length &&
            memcmp(at_end ? text + length - size : text, wide_spaces[i], size) == 0) {
            return size;
        }
    }
    return g_ascii_isspace(edge);
}

static size_t leading_space(const GString *text) {
    size_t start = 0;
    for (size_t size = 1; size > 0; start += size) {
        size = measure_space(text->str + start, text->len - start, false);
    }
    return start;
}

static void trim(GString *text) {
    size_t end = text->len;
    for (size_t size = 1; size > 0; end -= size) {
        size = measure_space(text->str, end, true);
    }
    g_string_truncate(text, end);
    g_string_erase(text, 0, (gssize)leading_space(text));
}

/* A # with no space before it is a fragment. */
static void drop_comment(GString *url) {
    for (const char *at = strchr(url->str, '#'); at; at = strchr(at + 1, '#')) {
        if (at > url->str && g_ascii_isspace(at[-1])) {
            trim(g_string_truncate(url, (size_t)(at - url->str)));
            return;
        }
    }
}

/* `start` is where the last physical line begins. */
static bool continues(struct lines *lines, size_t start) {
    const GString *command = lines->text;
    size_t end = command->len;
    while (end > start && command->str[end - 1] == '\\') {
        end--;
    }
    return (command->len - end) % 2 == 1 &&
           !(strchr(command->str + start, '#') &&
             shell_line_has_comment(command->str, &lines->scanned));
}

/* Tidy the line, whose latest part begins at `start`. True if it is whole and worth having. */
static bool finish(struct lines *lines, size_t start, enum record_kind kind, bool verbatim) {
    GString *text = lines->text;
    if (kind == RECORD_LINE) {
        return text->len > (verbatim ? 0 : leading_space(text));
    }
    trim(text);
    lines->continued = kind == RECORD_COMMAND && !verbatim && continues(lines, start);
    if (lines->continued) {
        g_string_truncate(text, text->len - 1);
        return false;
    }
    if (kind == RECORD_URL) {
        drop_comment(text);
    }
    return text->len > 0 && (kind == RECORD_OBJECT || text->str[0] != '#');
}

enum read_status lines_next(struct lines *lines, struct reader *reader, enum record_kind kind,
                            GError **error) {
    for (;;) {
        if (!lines->continued) {
            g_string_truncate(lines->text, 0);
            lines->scanned = 0;
            lines->line = reader_line_number(reader) + 1;
        }
        const size_t start = lines->text->len;
        const enum read_status status = reader_line(reader, lines->text, error);
        if (status != READ_OK && !(status == READ_END && lines->continued)) {
            return status;
        }
        if (finish(lines, start, kind, reader_is_nul_separated(reader))) {
            return READ_OK;
        }
    }
}
