#include "base/heap.h"

#include <glib.h>
#include <string.h>

union slot {
    void *object;
    char value[HEAP_VALUE_MAX];
};

static size_t slot_size(const struct heap_order *order) {
    return order->size ? order->size : sizeof(void *);
}

static void *slot_at(const struct heap *heap, const struct heap_order *order, uint32_t index) {
    return heap->slots + index * slot_size(order);
}

static void *item_in(const struct heap_order *order, void *slot) {
    return order->size ? slot : *(void **)slot;
}

static uint32_t *place_of(const struct heap_order *order, void *object) {
    return (uint32_t *)((char *)object + order->place);
}

static void store(struct heap *heap, const struct heap_order *order, uint32_t index,
                  const void *slot) {
    if (order->size) {
        memmove(slot_at(heap, order, index), slot, order->size);
    } else {
        void *object = *(void *const *)slot;
        *(void **)slot_at(heap, order, index) = object;
        *place_of(order, object) = index + 1;
    }
}

void *heap_at(const struct heap *heap, const struct heap_order *order, uint32_t index) {
    return index < heap->count ? item_in(order, slot_at(heap, order, index)) : NULL;
}

void heap_fix(struct heap *heap, const struct heap_order *order, uint32_t index) {
    if (heap->count == 1) {
        return;
    }
    union slot moving;
    memcpy(&moving, slot_at(heap, order, index), slot_size(order));
    const void *item = item_in(order, &moving);
    while (index > 0 && order->before(item, heap_at(heap, order, (index - 1) / 2))) {
        store(heap, order, index, slot_at(heap, order, (index - 1) / 2));
        index = (index - 1) / 2;
    }
    for (uint32_t child = 2 * index + 1; child < heap->count; child = 2 * index + 1) {
        child += child + 1 < heap->count &&
                 order->before(heap_at(heap, order, child + 1), heap_at(heap, order, child));
        if (!order->before(heap_at(heap, order, child), item)) {
            break;
        }
        store(heap, order, index, slot_at(heap, order, child));
        index = child;
    }
    store(heap, order, index, &moving);
}

void heap_push(struct heap *heap, const struct heap_order *order, const void *value) {
    if (heap->count == heap->capacity) {
        heap->capacity += heap->capacity / 2 + 1;
        heap->slots = g_realloc_n(heap->slots, heap->capacity, slot_size(order));
    }
    store(heap, order, heap->count++, value);
    heap_fix(heap, order, heap->count - 1);
}

void heap_remove(struct heap *heap, const struct heap_order *order, uint32_t index) {
    if (!order->size) {
        *place_of(order, item_in(order, slot_at(heap, order, index))) = 0;
    }
    if (--heap->count == 0) {
        heap_clear(heap);
    } else if (index < heap->count) {
        store(heap, order, index, slot_at(heap, order, heap->count));
        heap_fix(heap, order, index);
    }
}

void heap_place(struct heap *heap, const struct heap_order *order, void *object, bool belongs) {
    const uint32_t place = *place_of(order, object);
    if (place > 0 && belongs) {
        heap_fix(heap, order, place - 1);
    } else if (place > 0) {
        heap_remove(heap, order, place - 1);
    } else if (belongs) {
        heap_push(heap, order, &object);
    }
}

void heap_clear(struct heap *heap) {
    g_free(heap->slots);
    *heap = (struct heap){0};
}
