#include "exec/settle.h"

#include "exec/reply_json.h"
#include "exec/reply_stream.h"

#include <string.h>

#define NO_FIELD "the reply has no such field"

/*
 * A stream gives its totals at the end, or brings them up to date as it goes. So a chunk before one
 * that cannot be read may have too low a total.
 */
static json_t *last_chunk_with(const GPtrArray *chunks, const char *path, GError **error) {
    for (guint i = chunks->len; i-- > 0;) {
        const char *chunk = chunks->pdata[i];
        json_auto_t *root = reply_json_parse(chunk, strlen(chunk), NULL);
        if (reply_json_find(root, path)) {
            return json_incref(root);
        }
        if (!root && chunk[strspn(chunk, " \t")] == '{') {
            error_set(error, ERROR_USAGE, "a chunk of the reply cannot be read as JSON");
            return NULL;
        }
    }
    error_set(error, ERROR_USAGE, NO_FIELD);
    return NULL;
}

static bool apply(struct cost *cost, const struct settlement *rule, json_t *root, GError **error) {
    const json_t *value = reply_json_find(root, rule->path);
    amount quantity = 0;
    if (!value) {
        return error_set(error, ERROR_USAGE, NO_FIELD);
    }
    if (!reply_json_amount(&quantity, value)) {
        return error_set(error, ERROR_USAGE, "not a number from 0 to a trillion");
    }
    return cost_set(cost, rule->unit, quantity, error);
}

bool settle_read(struct cost *cost, const struct settlement *rules, size_t count,
                 const struct capture *output, GError **error) {
    if (count == 0) {
        return true;
    }
    json_auto_t *whole = reply_json_load(output, error);
    g_autoptr(GPtrArray) chunks = whole ? NULL : reply_stream_chunks(output);
    if (chunks) {
        g_clear_error(error);
    }
    const struct settlement *failed = whole || chunks ? NULL : &rules[0];
    for (size_t i = 0; (whole || chunks) && i < count; i++) {
        GError **first_error = failed ? NULL : error;
        json_auto_t *root =
            whole ? json_incref(whole) : last_chunk_with(chunks, rules[i].path, first_error);
        if (!(root && apply(cost, &rules[i], root, first_error)) && !failed) {
            failed = &rules[i];
        }
    }
    if (failed) {
        g_prefix_error(error, "--settle %s=%s: ", cost_unit_name(failed->unit), failed->path);
    }
    return !failed;
}
