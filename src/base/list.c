#include "base/list.h"

#include <string.h>

void *list_make_room(void *items, uint32_t count, uint32_t index, size_t size) {
    char *bytes = g_realloc_n(items, count + 1, size);
    memmove(bytes + (index + 1) * size, bytes + index * size, (count - index) * size);
    return bytes;
}

void *list_cut(void *items, uint32_t *count, uint32_t index, uint32_t length, size_t size) {
    char *bytes = items;
    *count -= length;
    if (*count == 0) {
        g_free(items);
        return NULL;
    }
    memmove(bytes + index * size, bytes + (index + length) * size, (*count - index) * size);
    return bytes;
}
