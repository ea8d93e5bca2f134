#include "sched/deadlines.h"

#include "sched/entries.h"

/* An earlier deadline is a higher priority. Rounded, those of jobs read together share an entry. */
void deadlines_add(struct heap *deadlines, usec deadline, int64_t seq) {
    const double priority = -(double)usec_to_ms(deadline);
    entries_add(deadlines, &(struct entry){.priority = priority, .seq = seq, .count = 1});
}

usec deadlines_next(const struct heap *deadlines) {
    const struct entry *first = entries_first(deadlines);
    return first ? (usec)-first->priority * USEC_MS : USEC_NEVER;
}

int64_t deadlines_first(const struct heap *deadlines) {
    return entries_first(deadlines)->seq;
}

void deadlines_drop_first(struct heap *deadlines) {
    entries_take(deadlines);
}
