/** --on-limit: runs a command beside the run, which never waits for it. */
#pragma once

#include "output/log.h"

struct hook;

/** All is borrowed. `shell` is --shell, or NULL. */
struct hook *hook_new(struct event_base *base, const char *command, const char *shell,
                      struct log *log);

/** Commands that are running are left to finish. */
void hook_free(struct hook *hook);

/** Run the command with `input` on its stdin, now or when its turn comes. */
void hook_call(struct hook *hook, const char *input);
