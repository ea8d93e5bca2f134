/** A child that stands in for this process: same stdio, same process group, same exit status. */
#pragma once

#include "base/error.h"

#include <event2/event.h>
#include <sys/types.h>

struct foreground {
    pid_t pid;
    struct event *watch; /**< NULL once it has ended. */
    int status;          /**< As a shell gives it, even if it could not be started. */
};

/** `environment` is NULL for our own. `child` stays in place until it has ended. */
bool foreground_start(struct foreground *child, struct event_base *base, const char *const *argv,
                      char *const *environment, GError **error);

bool foreground_is_running(const struct foreground *child);

/** Send it on, unless it came from the terminal and so has reached the child too. */
void foreground_pass_signal(const struct foreground *child, int number, bool from_terminal);
