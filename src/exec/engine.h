/** What the two engines, for requests and for commands, have in common. */
#pragma once

#include "exec/attempt.h"
#include "exec/classify.h"
#include "exec/dating.h"
#include "exec/options.h"

#include <event2/event.h>

/** It outlives both engines. */
struct engine_context {
    struct event_base *base;
    struct exec_options options;
    struct classifier *classifier;
    struct dating *dating;
};

/** One call of exec_start(). Pointers are borrowed until `done`. */
struct attempt {
    const struct job *job;
    const struct hop *hop;
    const struct attempt_callbacks *callbacks;
    void *data;
    usec started;
    usec timeout; /**< 0 for none. */
};

/** Set a timer to go off after `delay`, counted from now and not from when the loop last woke. */
static inline void engine_set_timer(struct event *timer, usec delay) {
    const struct timeval interval = usec_to_timeval(delay);
    event_base_update_cache_time(event_get_base(timer));
    evtimer_add(timer, &interval);
}
