#include "sched/entries.h"

bool entry_before(const struct entry *a, const struct entry *b) {
    if (a->priority != b->priority) {
        return a->priority > b->priority;
    }
    const int64_t lead = (b->seq + b->behind) - (a->seq + a->behind);
    return lead != 0 ? lead > 0 : a->seq < b->seq;
}

static bool before(const void *a, const void *b) {
    return entry_before(a, b);
}

static const struct heap_order order = {.before = before, .size = sizeof(struct entry)};

static bool continues(const struct entry *first, const struct entry *second) {
    return first && second && first->priority == second->priority &&
           first->behind == second->behind && first->seq + first->count == second->seq &&
           first->count < UINT32_MAX / 2 && second->count < UINT32_MAX / 2;
}

void entries_add(struct heap *entries, const struct entry *entry) {
    /* New jobs continue the last entry, and those that are put back lead into the first. */
    struct entry *first = heap_at(entries, &order, 0);
    struct entry *last = heap_at(entries, &order, entries->count - 1);
    if (continues(last, entry)) {
        last->count += entry->count;
    } else if (continues(entry, first)) {
        first->seq = entry->seq;
        first->count += entry->count;
    } else {
        heap_push(entries, &order, entry);
    }
}

const struct entry *entries_first(const struct heap *entries) {
    return heap_at(entries, &order, 0);
}

struct entry entries_take(struct heap *entries) {
    struct entry *first = heap_at(entries, &order, 0);
    struct entry taken = *first;
    taken.count = 1;
    first->seq++;
    if (--first->count == 0) {
        heap_remove(entries, &order, 0);
    } else {
        heap_fix(entries, &order, 0);
    }
    return taken;
}
