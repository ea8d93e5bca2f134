/** Tells a new pause from the many denials that one pause causes. */
#pragma once

#include "app/dispatch/happening.h"

/** A shorter wait for a declared rate is only the spacing of starts. */
#define PAUSES_SHORTEST_OWN (100 * USEC_MS)

struct pauses;

struct pauses *pauses_new(void);
void pauses_free(struct pauses *pauses);

/** Whether this HAPPENING_HELD begins a pause of its key and origin, or much prolongs one. */
bool pauses_is_new(struct pauses *pauses, const struct happening *held, usec now);
