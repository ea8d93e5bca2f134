#include "sched/breaker.h"

usec breaker_ready_at(const struct breaker *breaker, const struct breaker_options *options) {
    if (breaker->state == BREAKER_CLOSED) {
        return 0;
    }
    return breaker->state == BREAKER_OPEN ? breaker->changed_at + options->cooldown : USEC_NEVER;
}

static bool change(struct breaker *breaker, enum breaker_state state, usec now) {
    *breaker = (struct breaker){.state = state, .changed_at = now};
    return true;
}

bool breaker_note_start(struct breaker *breaker, usec now) {
    return breaker->state == BREAKER_OPEN && change(breaker, BREAKER_HALF_OPEN, now);
}

bool breaker_note_detour(struct breaker *breaker, const struct breaker_options *options,
                         usec sent_at, usec now) {
    return breaker->state == BREAKER_HALF_OPEN && sent_at >= breaker->changed_at &&
           change(breaker, BREAKER_OPEN, now - options->cooldown);
}

bool breaker_note_end(struct breaker *breaker, const struct breaker_options *options, bool failed,
                      usec sent_at, usec now) {
    /* An attempt from before the last change says nothing about the present. */
    if (options->failures == 0 || breaker->state == BREAKER_OPEN || sent_at < breaker->changed_at) {
        return false;
    }
    if (breaker->state == BREAKER_HALF_OPEN) {
        return change(breaker, failed ? BREAKER_OPEN : BREAKER_CLOSED, now);
    }
    breaker->failures = failed ? breaker->failures + 1 : 0;
    return breaker->failures >= options->failures && change(breaker, BREAKER_OPEN, now);
}
