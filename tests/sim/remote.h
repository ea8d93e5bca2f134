/** A simulated Redis, across a network that delays and loses messages. */
#pragma once

#include "scenario.h"
#include "store/backend/backend.h"
#include "world.h"

struct remote;

struct remote *remote_new(const struct scenario *scenario);
void remote_free(struct remote *remote);

struct backend *remote_connect(struct remote *remote, struct process *process);

/** Take a snapshot, which the next restart comes back with. */
void remote_save(struct remote *remote);

/** Lose every cell. A `restart` also breaks the connections. */
void remote_wipe(struct remote *remote, bool restart);
