#include "exec/reply_json.h"

#include <string.h>

json_t *reply_json_parse(const char *text, size_t size, GError **error) {
    const size_t mark = strlen(REPLY_JSON_BOM);
    const size_t skip = size >= mark && memcmp(text, REPLY_JSON_BOM, mark) == 0 ? mark : 0;
    json_error_t problem;
    /* Otherwise one huge integer, or one NUL, anywhere would fail the whole document. */
    json_t *root =
        json_loadb(text + skip, size - skip, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &problem);
    if (!root) {
        /* jansson's own words quote the reply, which may hold secrets. */
        error_set(error, ERROR_USAGE,
                  "the reply is not a JSON object or array (line %d, column %d)", problem.line,
                  problem.column);
    }
    return root;
}

bool reply_json_fits(const struct capture *capture, GError **error) {
    return capture->size <= REPLY_JSON_MAX ||
           error_set(error, ERROR_USAGE, "the reply is over %d MiB, too large to read as JSON",
                     REPLY_JSON_MAX >> 20);
}

json_t *reply_json_load(const struct capture *capture, GError **error) {
    if (capture->size == 0) {
        error_set(error, ERROR_USAGE, "the reply is empty");
        return NULL;
    }
    if (!reply_json_fits(capture, error)) {
        return NULL;
    }
    const size_t size = (size_t)capture->size;
    g_autofree char *text = g_malloc(size);
    return capture_read(capture, 0, text, size, error) ? reply_json_parse(text, size, error) : NULL;
}

static json_t *child(json_t *parent, const char *step) {
    guint64 index = 0;
    if (json_is_array(parent) && g_ascii_string_to_unsigned(step, 10, 0, G_MAXINT, &index, NULL)) {
        return json_array_get(parent, (size_t)index);
    }
    return json_object_get(parent, step);
}

json_t *reply_json_find(json_t *root, const char *path) {
    g_auto(GStrv) steps = g_strsplit(path, ".", -1);
    json_t *value = root;
    for (char **step = steps; *step && value; step++) {
        value = child(value, *step);
    }
    return json_is_null(value) ? NULL : value;
}

char *reply_json_text(const json_t *value) {
    if (!json_is_number(value)) {
        return g_strdup(json_string_value(value));
    }
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return g_strdup(g_ascii_formatd(text, sizeof text, "%.6f", json_number_value(value)));
}

bool reply_json_amount(amount *out, const json_t *value) {
    g_autofree char *text = reply_json_text(value);
    return text && cost_parse_amount(out, text, NULL);
}
