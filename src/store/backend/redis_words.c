#include "store/backend/redis_words.h"

#include <string.h>

GPtrArray *redis_words_new(const char *verb) {
    GPtrArray *words = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    redis_words_add(words, "%s", verb);
    return words;
}

void redis_words_add(GPtrArray *words, const char *format, ...) {
    va_list args;
    va_start(args, format);
    char *word = g_strdup_vprintf(format, args);
    va_end(args);
    g_ptr_array_add(words, g_bytes_new_take(word, strlen(word)));
}

void redis_words_add_bytes(GPtrArray *words, GBytes *value, size_t most) {
    g_ptr_array_add(words,
                    value ? g_bytes_new_from_bytes(value, 0, MIN(g_bytes_get_size(value), most))
                          : g_bytes_new_static("", 0));
}
