/** Waking a process of the same host: each listener reads a FIFO in a folder that all know. */
#pragma once

#include "store/backend/backend.h"

#include <event2/event.h>

struct fifo_bell;

/** Call `sound` when `client` is rung. Fails with ERROR_WRITE. */
struct fifo_bell *fifo_bell_new(struct event_base *base, const char *folder, uint64_t client,
                                backend_bell_fn *sound, void *data, GError **error);
void fifo_bell_free(struct fifo_bell *bell);

/** Wake `client`, if it listens. Never blocks. */
void fifo_bell_ring(const char *folder, uint64_t client);
