/**
 * Jobs in, results out: it queues each job, asks the gate for its starts, and sees it through its
 * attempts. It has no timer and makes no attempt itself, so a simulation can drive it.
 *
 *   dispatcher  taking jobs, stopping     admission  from the queue through the gate to a launch
 *   task        a job in hand             aftermath  what an attempt reports, and what follows
 */
#pragma once

#include "app/dispatch/happening.h"
#include "exec/attempt.h"
#include "exec/settle.h"
#include "sched/retry.h"
#include "sched/stall.h"
#include "store/gate.h"

/** Pointers are borrowed for the life of the dispatcher. */
struct dispatcher_options {
    int64_t jobs;
    bool keyed;
    bool per_host; /**< A redirect then spends the limit of the host that it leads to. */
    struct retry_options retry;
    struct breaker_options breaker;
    struct patience patience;
    const struct settlement *settlements;
    size_t settlement_count;
    usec_clock *clock;
    uint32_t seed;
};

struct dispatcher_hooks {
    /** Make an attempt, as exec_start() does. */
    void (*start)(void *data, const struct job *job, const struct hop *hop,
                  const struct attempt_callbacks *callbacks, void *attempt);
    /** Exactly once for each job. It may stop the dispatcher. */
    void (*finished)(void *data, const struct result *result);
    void (*happened)(void *data, const struct happening *happening);
    /** A job or its output could not be kept on disk: ERROR_WRITE. */
    void (*failed)(void *data, const GError *error);
    /** An attempt has reported: call dispatcher_advance() before the process sleeps. */
    void (*stirred)(void *data);
    void *data;
};

struct dispatcher_gauges {
    int64_t queued;
    int64_t running;
    int64_t queue_high_water;
    usec oldest_queued; /**< Its age. */
    const char *bottleneck;
};

/** Why waiting on is pointless. */
struct impasse {
    enum hold hold; /**< HOLD_NONE if it is not. */
    usec until;     /**< When a job could start, or USEC_NEVER if that is not known. */
};

struct dispatcher;

/** Becomes the gate's client. */
struct dispatcher *dispatcher_new(struct gate *gate, const struct dispatcher_options *options,
                                  const struct dispatcher_hooks *hooks);
void dispatcher_free(struct dispatcher *dispatcher);

/** How jobs of several pages are handled. */
struct dispatcher_pager {
    /** Each page but a job's last, which is its result. It may stop the dispatcher. */
    void (*turned)(void *data, const struct result *page);
    /** The hop to a job's `next_page`, which the caller takes. */
    struct hop *(*resume)(void *data, const struct job *job);
    void *data;
};

/** Needed before any attempt ends with a page, or a job has a `next_page`. */
void dispatcher_set_pager(struct dispatcher *dispatcher, const struct dispatcher_pager *pager);

/** Takes `job`, whose `seq` is above all earlier ones. An invalid one is finished at once. */
void dispatcher_add(struct dispatcher *dispatcher, struct job *job);

/** Make the job invalid if it costs more than one of these limits can ever grant. */
void dispatcher_check_cost(struct job *job, struct terms terms);

/** Do all that is due, the gate's part too. Returns when to call again, or USEC_NEVER. */
usec dispatcher_advance(struct dispatcher *dispatcher);

/** While held, nothing new starts. */
void dispatcher_hold(struct dispatcher *dispatcher, bool held);

/** Start nothing more. Once the running attempts have ended, the other jobs are not_run. */
void dispatcher_stop(struct dispatcher *dispatcher);

/** Jobs that have no result yet and are not running. */
int64_t dispatcher_queued(const struct dispatcher *dispatcher);

/** Whether every job has its result. */
bool dispatcher_is_idle(const struct dispatcher *dispatcher);

/** Whether a job that is yet to be added could start, although those that are queued cannot. */
bool dispatcher_is_starved(const struct dispatcher *dispatcher);

/** After dispatcher_advance(): whether nothing runs, and nothing queued can start in time. */
struct impasse dispatcher_impasse(const struct dispatcher *dispatcher);

/** Whether a lane was given up, and there has been no other. */
bool dispatcher_gave_up(const struct dispatcher *dispatcher);

struct dispatcher_gauges dispatcher_gauges(struct dispatcher *dispatcher);
