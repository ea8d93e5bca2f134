/** How much started in the latest period, in all or for each key: what a rate limits. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct window {
    double limit; /**< 0 if it is only a count. */
    double period_ms;
    bool is_per_key;
    bool is_sliding; /**< Other algorithms allow more than `limit` in some spans. */

    double total;
    GQueue starts;
    GHashTable *keys;
};

/** Set the first four fields, and zero the rest. */
void window_init(struct window *window);
void window_clear(struct window *window);

/** Forget the starts that are a period or more before `time`. */
void window_advance(struct window *window, int64_t time);

/** Returns the count with this start: of its key, if the window is per key. */
double window_add(struct window *window, int64_t time, const char *key, double cost);
