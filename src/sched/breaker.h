/** --breaker: hold a key after failures in a row, then let one job find out whether that is over.
 */
#pragma once

#include "base/usec.h"

#include <stdbool.h>

enum breaker_state {
    BREAKER_CLOSED,
    BREAKER_OPEN,
    BREAKER_HALF_OPEN, /**< The probe is under way. */
};

struct breaker_options {
    int64_t failures; /**< 0 turns breakers off. */
    usec cooldown;
};

/** All zeros is a closed breaker. */
struct breaker {
    enum breaker_state state;
    uint32_t failures;
    usec changed_at;
};

/** When a job may next start: `now` or earlier, later, or USEC_NEVER until the probe has ended. */
usec breaker_ready_at(const struct breaker *breaker, const struct breaker_options *options);

/** A job starts, which breaker_ready_at() allows. Returns whether the state changed. */
bool breaker_note_start(struct breaker *breaker, usec now);

/** An attempt was redirected. If it was the probe, the next start takes that on. */
bool breaker_note_detour(struct breaker *breaker, const struct breaker_options *options,
                         usec sent_at, usec now);

/** An attempt that began at `sent_at` ended. Returns whether the state changed. */
bool breaker_note_end(struct breaker *breaker, const struct breaker_options *options, bool failed,
                      usec sent_at, usec now);
