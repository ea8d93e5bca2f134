/** A pipe into a sink, for other processes whose output must take its turn with ours. */
#pragma once

#include "output/sink.h"

struct relay;

/** Fails only when descriptors have run out. */
struct relay *relay_new(struct event_base *base, struct sink *sink, GError **error);
void relay_free(struct relay *relay);

/** The end to write to. It stays the relay's. */
int relay_fd(const struct relay *relay);

/** Pass on what is in the pipe now, without waiting for the loop. */
void relay_flush(const struct relay *relay);
