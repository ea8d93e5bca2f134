/** What an attempt reports, and what then becomes of its job, its lane and its quota. */
#pragma once

#include "app/dispatch/task.h"

/** Their data is the task. */
extern const struct attempt_callbacks aftermath_callbacks;

/** Tell the gate of the replies that have begun to come in and were no refusals. */
void aftermath_pass_on_replies(struct dispatcher *dispatcher, usec now);
