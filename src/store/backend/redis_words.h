/** Building a command: an array of GBytes, one for each word. */
#pragma once

#include <glib.h>

GPtrArray *redis_words_new(const char *verb);

void redis_words_add(GPtrArray *words, const char *format, ...) G_GNUC_PRINTF(2, 3);

/** Add the first `most` bytes of `value`; NULL is an empty word. */
void redis_words_add_bytes(GPtrArray *words, GBytes *value, size_t most);
