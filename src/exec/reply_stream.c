#include "exec/reply_stream.h"

#include "exec/reply_json.h"

#include <string.h>

#define DATA_FIELD "data:"

/* What is read to tell a stream from a document that is too large to load. */
#define FIRST_LINE_MAX ((size_t)1024 * 1024)

/* Cuts the next line out of `*rest`, which becomes NULL after the last. */
static char *take_line(char **rest) {
    char *line = *rest;
    char *end = line + strcspn(line, "\r\n");
    *rest = *end ? end + 1 + (end[0] == '\r' && end[1] == '\n') : NULL;
    *end = '\0';
    return line;
}

static char *skip_blanks(char *text) {
    text += g_str_has_prefix(text, REPLY_JSON_BOM) ? strlen(REPLY_JSON_BOM) : 0;
    return text + strspn(text, " \t\r\n");
}

static bool is_event_field(const char *line) {
    static const char *const fields[] = {DATA_FIELD, "event:", "id:", "retry:", ":"};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        if (g_str_has_prefix(line, fields[i])) {
            return true;
        }
    }
    return false;
}

static bool is_document(const char *line) {
    json_auto_t *root = reply_json_parse(line, strlen(line), NULL);
    return root != NULL;
}

static void add_events(GPtrArray *chunks, char *rest) {
    g_autoptr(GString) data = g_string_new(NULL);
    while (rest) {
        const char *line = take_line(&rest);
        if (g_str_has_prefix(line, DATA_FIELD)) {
            g_string_append_c(g_string_append(data, line + strlen(DATA_FIELD)), '\n');
        }
        if ((!*line || !rest) && data->len > 0) {
            g_ptr_array_add(chunks, g_strdup(data->str));
            g_string_truncate(data, 0);
        }
    }
}

static void add_lines(GPtrArray *chunks, char *rest) {
    while (rest) {
        const char *line = take_line(&rest);
        if (strchr(line, '{') || strchr(line, '[')) {
            g_ptr_array_add(chunks, g_strdup(line));
        }
    }
}

GPtrArray *reply_stream_chunks(const struct capture *output) {
    g_autoptr(GString) text = capture_head(output, FIRST_LINE_MAX);
    char *rest = skip_blanks(text->str);
    const char *first = take_line(&rest);
    const bool has_events = is_event_field(first);
    if (!has_events && !(rest && is_document(first))) {
        return NULL;
    }
    g_string_set_size(text, MIN((size_t)output->size, (size_t)REPLY_JSON_MAX));
    if (!capture_read(output, output->size - (int64_t)text->len, text->str, text->len, NULL) ||
        strlen(text->str) < text->len) {
        return NULL;
    }
    GPtrArray *chunks = g_ptr_array_new_with_free_func(g_free);
    (has_events ? add_events : add_lines)(chunks, skip_blanks(text->str));
    return chunks;
}
