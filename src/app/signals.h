/** The signals that ask a process to stop or to report, as events. */
#pragma once

#include "base/error.h"

#include <event2/event.h>

/** `from_terminal`: the kernel sent it, so the whole process group got it too. */
typedef void signals_fn(int number, bool from_terminal, void *data);

struct signals;

/**
 * `numbers` ends in 0. They stay blocked until signals_free(). SIGHUP is left alone under nohup.
 * Fails only when descriptors have run out.
 */
struct signals *signals_new(struct event_base *base, const int *numbers, signals_fn *on_signal,
                            void *data, GError **error);
void signals_free(struct signals *signals);
