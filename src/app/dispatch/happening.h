/** One thing that a dispatcher did or met. Messages and statistics are views of these. */
#pragma once

#include "job/outcome.h"
#include "limit/origin.h"
#include "sched/breaker.h"

enum happening_kind {
    HAPPENING_QUEUED,    /**< `job` */
    HAPPENING_STARTED,   /**< `job`, `attempt`; `time` since it was read */
    HAPPENING_ATTEMPTED, /**< `job`, `attempt`, `outcome`, `is_retry` */
    HAPPENING_REQUEUED,  /**< `job`, `attempt`, `outcome`; `time` until it may start */
    HAPPENING_UNSETTLED, /**< `job`; `text` says why its real cost could not be read */
    HAPPENING_HELD,      /**< `key`, `origin`, `resource`, `hold`; `time` to wait, 0 if unknown */
    HAPPENING_RESUMED,   /**< `time` that a limit kept all work from starting */
    HAPPENING_CROWDED,   /**< Once each: -j (HOLD_NONE) or --slots is the `hold` on the run */
    HAPPENING_BREAKER,   /**< `key`, `breaker`; `time` that it stays open */
    HAPPENING_ABANDONED, /**< `key`, `origin`, `resource`; `text` says why its jobs will not run */
};

/** Everything is borrowed. The kind says which fields are set. */
struct happening {
    enum happening_kind kind;
    const struct job *job;
    int attempt;
    const struct outcome *outcome;
    bool is_retry;
    const char *key; /**< Empty without keys. */
    const char *origin;
    const char *resource;
    enum hold hold;
    bool hopeless; /**< The wait is longer than the user will sit out. */
    enum breaker_state breaker;
    usec time;
    const char *text;
};
