/**
 * Checks and compacts JSON of any size, a piece at a time. It builds no values, so numbers keep
 * every digit and memory stays constant. The caller checks that the text is UTF-8.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/** Deeper text is refused, since it would stop most readers of the record that held it. */
#define SCANNER_DEPTH_MAX 512

/** All zeros is the start of a text. The fields are private. */
struct scanner {
    int state;
    bool in_name;        /**< The string being read names a member. */
    const char *literal; /**< What is left of true, false or null. */
    int hex_digits;      /**< Read so far in a \u escape. */
    int code_unit;       /**< Their value. */
    bool after_high;     /**< The first half of a surrogate pair awaits the second. */
    int depth;
    bool in_object[SCANNER_DEPTH_MAX];
};

/**
 * Read the next piece, appending it to `out`, unless NULL, without the space between tokens.
 * False once the text cannot be JSON.
 */
bool scanner_feed(struct scanner *scanner, const char *data, size_t size, GString *out);

/** Whether what was read is exactly one value. */
bool scanner_complete(const struct scanner *scanner);
