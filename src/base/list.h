/**
 * A short list, kept as a pointer and a count. An empty one allocates nothing, which matters when
 * there are several for each of 100,000 keys; a GArray costs some 50 bytes before its first item.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

#define LIST(type) \
    struct { \
        type *items; \
        uint32_t count; \
    }

/** Loop with `item` pointing at each in turn. The list must keep its length meanwhile. */
#define LIST_EACH(item, list) \
    for (__typeof__ (&*(list).items)(item) = (list).items; \
         (item) && (item) < (list).items + (list).count; (item)++)

/** Make room at `index`, and yield a pointer to it. Earlier pointers into the list die. */
#define LIST_INSERT(list, index) \
    ((list).items = list_make_room((list).items, (list).count++, (index), sizeof *(list).items), \
     &(list).items[index])

#define LIST_APPEND(list) \
    ((list).items = g_realloc_n((list).items, (list).count + 1, sizeof *(list).items), \
     &(list).items[(list).count++])

/** Remove `length` items from `index` on, keeping the order of the rest. */
#define LIST_REMOVE(list, index, length) \
    ((list).items = list_cut((list).items, &(list).count, (index), (length), sizeof *(list).items))

/** Remove each `item` for which `condition` holds. */
#define LIST_REMOVE_IF(item, list, condition) \
    do { \
        for (uint32_t index_ = (list).count; (list).items && index_-- > 0;) { \
            __typeof__ (&*(list).items)(item) = &(list).items[index_]; \
            if (condition) { \
                LIST_REMOVE(list, index_, 1); \
            } \
        } \
    } while (0)

#define LIST_CLEAR(list) (g_free((list).items), (list).items = NULL, (list).count = 0)

/* For the macros above. */
void *list_make_room(void *items, uint32_t count, uint32_t index, size_t size);
void *list_cut(void *items, uint32_t *count, uint32_t index, uint32_t length, size_t size);
