/** The engine for requests: one exchange with a server per attempt, over shared connections. */
#pragma once

#include "exec/engine.h"

struct transfers;

struct transfers *transfers_new(const struct engine_context *context);

/** Drops what is in flight, without a callback. */
void transfers_free(struct transfers *transfers);

void transfers_start(struct transfers *transfers, const struct attempt *attempt);
void transfers_abort(struct transfers *transfers);
