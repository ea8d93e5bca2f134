/** The commands, each in the file of its name. */
#pragma once

#include "app/exit_status.h"
#include "cli/options.h"

#include <event2/event.h>

/** Returns the exit status. If it sets `error`, main() reports that and exits by its kind. */
typedef int command_fn(struct event_base *base, const struct options *options, GError **error);

command_fn command_run;
command_fn command_wrap;
command_fn command_wait;
command_fn command_try;
command_fn command_exec;
command_fn command_status;
command_fn command_reset;
command_fn command_serve;
command_fn command_report;
