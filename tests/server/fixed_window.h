/** A counter that starts afresh with the first request after its reset time. */
#pragma once

#include "base/usec.h"

#include <stdbool.h>

struct fixed_window {
    int limit;
    usec length;
    usec tick; /**< Reset times are rounded down to a multiple of this. */
    int used;  /**< What it starts as counts against the first window. */
    usec first_reset, reset;
    int64_t used_earlier; /**< In the windows that have closed. */
};

/** Open a new window if the last has closed by `now`. */
void fixed_window_advance(struct fixed_window *window, usec now);

/** Spend one at `now`, unless none is left. */
bool fixed_window_take(struct fixed_window *window, usec now);

/** The share of the quota used before the current window opened, idle gaps included. */
double fixed_window_used(const struct fixed_window *window);
