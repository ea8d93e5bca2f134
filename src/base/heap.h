/** A binary heap: of small values, or of objects that know their place in it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HEAP_VALUE_MAX 32

struct heap_order {
    bool (*before)(const void *a, const void *b);
    size_t size;  /**< Of a value; 0 for a heap of objects. */
    size_t place; /**< For objects: the offset of a uint32_t that is 0 while outside the heap. */
};

/** All zeros is an empty heap, and an empty heap holds no memory. */
struct heap {
    char *slots;
    uint32_t count;
    uint32_t capacity;
};

/** The item at `index`, or NULL past the end. The first is the one that comes before all others. */
void *heap_at(const struct heap *heap, const struct heap_order *order, uint32_t index);

/** Add a copy of a value. */
void heap_push(struct heap *heap, const struct heap_order *order, const void *value);

/** Restore the order after the item at `index` has changed. */
void heap_fix(struct heap *heap, const struct heap_order *order, uint32_t index);

void heap_remove(struct heap *heap, const struct heap_order *order, uint32_t index);

/** Put an object that may have changed in its place, or take it out unless it `belongs`. */
void heap_place(struct heap *heap, const struct heap_order *order, void *object, bool belongs);

/** Forget all items, without touching them. */
void heap_clear(struct heap *heap);
