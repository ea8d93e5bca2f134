/** From the queue, through the gate, to the launch of an attempt. */
#pragma once

#include "app/dispatch/task.h"

void admission_attach(struct dispatcher *dispatcher);

/** Ask for as many starts as could be used. */
void admission_ask(struct dispatcher *dispatcher, usec now);

/** Launch the granted tasks whose time has come; once stopped, give all their grants back. */
void admission_launch(struct dispatcher *dispatcher);

/** When the next granted task starts, or USEC_NEVER. */
usec admission_next_launch(const struct dispatcher *dispatcher);

/** How many more could be in flight. */
int64_t admission_room(const struct dispatcher *dispatcher);
