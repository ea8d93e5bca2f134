/** What has been keeping jobs from starting, for how long, and when to stop waiting. */
#pragma once

#include "limit/origin.h"

/** --max-wait and --run-for. */
struct patience {
    usec max_wait;
    bool max_wait_given; /**< If not, it is only for waits that others impose. */
    usec ends_at;        /**< Or USEC_NEVER. */
};

/** Whether a start that `hold` keeps back until `at` is not worth waiting for. */
bool patience_is_exceeded(const struct patience *patience, enum hold hold, usec at, usec now);

/** All zeros is a run that nothing has held back. */
struct stall {
    enum hold hold;     /**< Of the latest denial since the latest start. */
    usec since;         /**< The first of those denials. */
    usec denied_at;     /**< The latest of them. */
    usec active_at;     /**< When an attempt last ended. */
    usec crowded_since; /**< While every place of -j is taken and jobs are ready; else 0. */
    usec crowded_run;   /**< How long that has been so in all since a limit last held a job back. */
    usec slotted_run;   /**< Likewise for --slots. */
    usec held[HOLD_COUNT]; /**< Totals; HOLD_NONE stands for -j. */
};

void stall_note_denial(struct stall *stall, enum hold hold, usec now);

/** No job waits any more. Returns how long the wait that this ends has lasted, or 0. */
usec stall_end(struct stall *stall, usec now);

/** Likewise when a job starts, unless the wait began later than that was asked for. */
usec stall_note_start(struct stall *stall, usec asked_at, usec now);

/** For how long --slots has been the only limit to hold jobs back. */
usec stall_slotted_for(const struct stall *stall, usec now);

void stall_note_crowding(struct stall *stall, bool crowded, usec now);

/** When, with nothing running, the present wait will have lasted too long; or USEC_NEVER. */
usec stall_gives_up_at(const struct stall *stall, const struct patience *patience);

/** The name of what held the run back longest, or NULL. */
const char *stall_bottleneck(const struct stall *stall, usec now);
