/** Picking values out of a JSON reply by dotted paths. */
#pragma once

#include "base/cost.h"
#include "job/capture.h"

#include <jansson.h>

/** The largest reply that is parsed, since a parsed one takes many times its size. */
#define REPLY_JSON_MAX (16 * 1024 * 1024)

/** A reply may open with it. */
#define REPLY_JSON_BOM "\xEF\xBB\xBF"

/** Parse an object or array, to be released with json_decref(). All its numbers are reals. */
json_t *reply_json_parse(const char *text, size_t size, GError **error);

/** Fails if the output is over REPLY_JSON_MAX. */
bool reply_json_fits(const struct capture *capture, GError **error);

/** Parse captured output, if it fits. */
json_t *reply_json_load(const struct capture *capture, GError **error);

/** The value at a path such as "results.0.cost", borrowed; NULL if it is absent or null. */
json_t *reply_json_find(json_t *root, const char *path);

/** A string as it is, or a number in plain decimals; else NULL. Free it with g_free. */
char *reply_json_text(const json_t *value);

/** Read a number from 0 to AMOUNT_MAX, even one in quotes. On failure, leaves `out` alone. */
bool reply_json_amount(amount *out, const json_t *value);
