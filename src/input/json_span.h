/**
 * Parts of a JSON text, as they were written. jansson checks the text and decodes strings, but
 * its tree would round the numbers in ids and bodies, so values are found in the text itself.
 */
#pragma once

#include "base/error.h"

/** One value inside a text that json_span_parse() has accepted. */
struct json_span {
    const char *text;
    size_t length;
};

/** Check that `text`, which ends in NUL at `length`, is one JSON value. */
bool json_span_parse(struct json_span *out, const char *text, size_t length, GError **error);

struct json_span_member {
    struct json_span key; /**< Empty in an array. */
    struct json_span value;
};

/** Step through an object or array, starting from a `member` of all zeros. False at the end. */
bool json_span_next(struct json_span container, struct json_span_member *member);

/** Find a member by its name, or by a dotted path in which a number is a place in an array. */
bool json_span_find(struct json_span container, const char *path, struct json_span *out);

/** Set `out` to the content of a string, or to any other value as it is written. */
void json_span_text(struct json_span value, GString *out);
