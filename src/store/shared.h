/**
 * The store that processes share. It runs a step on the ledgers as it last saw them and has the
 * backend swap in the result; if another process got there first, it runs the step again.
 */
#pragma once

#include "store/backend/backend.h"
#include "store/store.h"

/** Takes `backend`. `unix_offset` stands in for the backend's clock until that has been read. */
struct store *shared_store_new(struct backend *backend, usec_clock *clock, usec unix_offset);
