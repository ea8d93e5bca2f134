/** Simulated time: one queue of events, one source of chance, and a clock for each process. */
#pragma once

#include "base/usec.h"

#include <glib.h>
#include <stdbool.h>

/** Unix time at the start, which is on a whole hour. */
#define WORLD_EPOCH ((usec)1800000000 * USEC_SECOND)

struct process {
    usec offset; /**< Its clock less the true time. */
    bool dead;   /**< Its events are dropped. */
};

typedef void world_fn(void *data);

void world_begin(uint32_t seed);
void world_end(void);

/** Run until nothing is left to happen, or until `limit`. */
void world_run(usec limit);

/** `process` is NULL for what happens on a server. */
void world_after(usec delay, struct process *process, world_fn *happen, void *data);

/** The true time, from 0. */
usec world_now(void);

/** The clock of the process whose event is running. */
usec world_clock(void);

/** From `low` to `high`, both included. */
int64_t world_pick(int64_t low, int64_t high);
bool world_chance(double probability);

/** Zeroed memory that lasts until world_end(). */
void *world_allocate(size_t size);
