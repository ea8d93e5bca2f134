#include "sched/stall.h"

/* A wait of exactly --max-wait should end in a start, whatever the timer's delay. */
#define SLACK (100 * USEC_MS)

static bool is_bounded(const struct patience *patience, enum hold hold) {
    return hold != HOLD_NONE && hold != HOLD_PROBE &&
           (patience->max_wait_given || hold_is_imposed(hold));
}

bool patience_is_exceeded(const struct patience *patience, enum hold hold, usec at, usec now) {
    return at > patience->ends_at || (is_bounded(patience, hold) && at - now > patience->max_wait);
}

/* Time is put down to what was holding jobs back while it passed. */
static void attribute(struct stall *stall, usec now) {
    if (stall->hold != HOLD_NONE) {
        const usec time = now - MAX(stall->since, stall->denied_at);
        stall->held[stall->hold] += time;
        stall->slotted_run += stall->hold == HOLD_SLOTS ? time : 0;
    }
}

void stall_note_denial(struct stall *stall, enum hold hold, usec now) {
    attribute(stall, now);
    if (stall->hold == HOLD_NONE) {
        stall->since = now;
    }
    stall->hold = hold;
    stall->denied_at = now;
    stall->crowded_run = 0;
    stall->slotted_run = hold == HOLD_SLOTS ? stall->slotted_run : 0;
}

usec stall_end(struct stall *stall, usec now) {
    const bool was_limit = stall->hold != HOLD_NONE && stall->hold != HOLD_PROBE;
    attribute(stall, now);
    stall->hold = HOLD_NONE;
    return was_limit ? now - stall->since : 0;
}

usec stall_slotted_for(const struct stall *stall, usec now) {
    struct stall closed = *stall;
    attribute(&closed, now);
    return closed.slotted_run;
}

usec stall_note_start(struct stall *stall, usec asked_at, usec now) {
    if (asked_at <= stall->since) {
        return 0;
    }
    const enum hold hold = stall->hold;
    const usec waited = stall_end(stall, now);
    /* The batch that granted this start denied the next, which begins another wait. */
    if (stall->denied_at >= asked_at) {
        stall->hold = hold;
        stall->since = now;
    }
    return waited;
}

void stall_note_crowding(struct stall *stall, bool crowded, usec now) {
    if (stall->crowded_since > 0) {
        stall->held[HOLD_NONE] += now - stall->crowded_since;
        stall->crowded_run += now - stall->crowded_since;
    }
    stall->crowded_since = crowded ? now : 0;
}

usec stall_gives_up_at(const struct stall *stall, const struct patience *patience) {
    return is_bounded(patience, stall->hold)
               ? MAX(stall->since, stall->active_at) + patience->max_wait + SLACK
               : USEC_NEVER;
}

const char *stall_bottleneck(const struct stall *stall, usec now) {
    struct stall closed = *stall;
    stall_end(&closed, now);
    stall_note_crowding(&closed, false, now);
    closed.held[HOLD_PROBE] = 0;
    enum hold worst = HOLD_NONE;
    for (enum hold hold = HOLD_NONE; hold < HOLD_COUNT; hold++) {
        worst = closed.held[hold] > closed.held[worst] ? hold : worst;
    }
    if (worst != HOLD_NONE) {
        return hold_name(worst);
    }
    return closed.held[HOLD_NONE] > 0 ? "jobs" : NULL;
}
