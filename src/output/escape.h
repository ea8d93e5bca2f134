/** Appending text so that it stays text: in JSON, on a terminal, in a shell line. */
#pragma once

#include <glib.h>

/** The inside of a JSON string. `data` is UTF-8, and may start or end within a character. */
void escape_json_bytes(GString *out, const char *data, size_t size);

/** A JSON string with its quotes. Bytes that are not UTF-8 become U+FFFD. */
void escape_json(GString *out, const char *text);

/** One line that cannot steer a terminal: control characters and stray bytes become \n or \x1b. */
void escape_controls(GString *out, const char *text);

/** One shell word, quoted only if it must be. */
void escape_word(GString *out, const char *word);
