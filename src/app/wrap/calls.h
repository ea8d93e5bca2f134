/** The requests that a script's shims ask for, as jobs of an engine. */
#pragma once

#include "app/engine.h"
#include "exec/curl/switchboard.h"

struct calls;

/** `engine` must have been started. */
struct calls *calls_new(struct engine *engine);
void calls_free(struct calls *calls);

struct switchboard_hooks calls_hooks(struct calls *calls);

/** These two are for struct engine_owner. */
void calls_start(struct calls *calls, const struct job *job, const struct hop *hop,
                 const struct attempt_callbacks *callbacks, void *attempt);
void calls_finish(struct calls *calls, const struct result *result);

struct calls_count {
    int64_t asked;    /**< So far. */
    int64_t open;     /**< Shims that are waiting or running. */
    usec last_closed; /**< 0 before the first. */
};

struct calls_count calls_count(const struct calls *calls);
