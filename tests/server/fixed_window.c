#include "fixed_window.h"

void fixed_window_advance(struct fixed_window *window, usec now) {
    if (now < window->reset) {
        return;
    }
    window->reset = (now + window->length) / window->tick * window->tick;
    if (window->first_reset) {
        window->used_earlier += window->used;
        window->used = 0;
    } else {
        window->first_reset = window->reset;
    }
}

bool fixed_window_take(struct fixed_window *window, usec now) {
    fixed_window_advance(window, now);
    if (window->used >= window->limit) {
        return false;
    }
    window->used++;
    return true;
}

double fixed_window_used(const struct fixed_window *window) {
    const double windows = (double)(window->reset - window->first_reset) / (double)window->length;
    return windows > 0 ? (double)window->used_earlier / (windows * window->limit) : 0;
}
