/**
 * What every command that runs many jobs needs around its dispatcher: the gate, the means to make
 * attempts, messages, statistics, and the reasons to stop early. Its owner adds the jobs.
 */
#pragma once

#include "app/console.h"
#include "app/dispatch/dispatcher.h"
#include "app/limiter.h"
#include "app/narrator.h"
#include "output/stats.h"

struct engine_owner {
    /** Add what jobs there are and call engine_advance(); returns what that does. */
    pump_fn *advance;
    /** Each job's result, after it has been counted. */
    void (*finished)(void *data, const struct result *result);
    /** Makes an attempt as exec_start() does; NULL leaves it to that. */
    void (*start)(void *data, const struct job *job, const struct hop *hop,
                  const struct attempt_callbacks *callbacks, void *attempt);
    /** Whether every job that there is has been added. */
    bool (*is_complete)(void *data);
    void *data;
};

struct engine {
    const struct options *options;
    struct engine_owner owner;
    struct console console;
    struct pump *pump;
    struct exec *exec;
    struct quota_source *source;
    struct limiter *limiter;
    struct dispatcher *dispatcher;
    struct narrator *narrator;
    struct stats *stats;
    struct watch *watch;           /**< NULL while no view of the run is on. */
    struct signals *stats_request; /**< SIGUSR1. */

    int64_t jobs;         /**< -j, as it is in force. */
    usec ends_at;         /**< By --run-for. */
    bool has_started;     /**< Some attempt has. */
    const char *stopped;  /**< Why nothing more will start, or NULL. */
    int status;           /**< The exit status that this calls for. */
    unsigned errors_told; /**< A bit for each kind. */
    bool closing;
};

/** Set up the console and the pump, which cannot fail. */
void engine_init(struct engine *engine, struct event_base *base, const struct options *options,
                 const struct engine_owner *owner);

/** Set up the rest. `headers` are as for attempts_new_exec(). */
bool engine_start(struct engine *engine, struct event_base *base, const char *const *headers,
                  GError **error);

/** Print the statistics and close the console. Returns `status`, unless that fails. */
int engine_close(struct engine *engine, int status);

/** Start nothing more. The first reason stands, but a graver status replaces a lesser one. */
void engine_stop(struct engine *engine, const char *reason, int status);

/** Report the error, and stop for it. */
void engine_fail(struct engine *engine, const GError *error);

/** Do all that is due. While more jobs `may_come` that could start, no wait is given up on. */
usec engine_advance(struct engine *engine, bool may_come);

/** Whether to read all that --max-queue allows, so that the progress line has a total. */
bool engine_wants_total(const struct engine *engine);

/** Once no job will be added: whether all have their results and the store has been told. */
bool engine_wind_down(struct engine *engine);
