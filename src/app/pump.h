/** Drives a part that has no timer of its own: calls it when stirred, and when it asked to be. */
#pragma once

#include "base/usec.h"

#include <event2/event.h>

/** Does what is due, and returns when to be called again, or USEC_NEVER. */
typedef usec pump_fn(void *data);

struct pump;

struct pump *pump_new(struct event_base *base, pump_fn *advance, void *data);
void pump_free(struct pump *pump);

/** Call it once, after the events that are already active. */
void pump_stir(struct pump *pump);
