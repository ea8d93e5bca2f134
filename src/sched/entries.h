/**
 * Jobs in order of priority, then of input, known only by their numbers. Consecutive jobs of one
 * priority share an entry, so a plain list of any length takes no room.
 */
#pragma once

#include "base/heap.h"

struct entry {
    double priority; /**< Higher goes first. */
    int64_t seq;
    uint32_t count;  /**< Of jobs, from `seq` on. */
    uint32_t behind; /**< It queues as if it were this many jobs later in the input. */
};

bool entry_before(const struct entry *a, const struct entry *b);

void entries_add(struct heap *entries, const struct entry *entry);

/** NULL if there is none. */
const struct entry *entries_first(const struct heap *entries);

/** Take out the first job, which must exist. */
struct entry entries_take(struct heap *entries);
