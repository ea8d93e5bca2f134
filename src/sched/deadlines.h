/** The numbers of jobs that have a deadline, soonest first. Some may have ended meanwhile. */
#pragma once

#include "base/heap.h"
#include "base/usec.h"

void deadlines_add(struct heap *deadlines, usec deadline, int64_t seq);

/** The soonest, up to a millisecond late; or USEC_NEVER. */
usec deadlines_next(const struct heap *deadlines);

/** The number of the job that has it, which must exist. */
int64_t deadlines_first(const struct heap *deadlines);

void deadlines_drop_first(struct heap *deadlines);
