#include "app/engine.h"

#include "app/attempts.h"
#include "app/exit_status.h"
#include "app/signals.h"
#include "app/watch/watch.h"
#include "base/duration.h"

#include <inttypes.h>
#include <signal.h>

void engine_init(struct engine *engine, struct event_base *base, const struct options *options,
                 const struct engine_owner *owner) {
    *engine = (struct engine){
        .options = options,
        .owner = *owner,
        .console = console_open(base, options),
        .pump = pump_new(base, owner->advance, owner->data),
        .jobs = attempts_fit_jobs(options->limits.jobs),
        .ends_at =
            options->control.run_for > 0 ? usec_now() + options->control.run_for : USEC_NEVER,
    };
    if (engine->jobs < options->limits.jobs) {
        log_notice(engine->console.log,
                   "-j lowered to %" PRId64 " to fit the limit on open files (ulimit -n)",
                   engine->jobs);
    }
}

static void on_start(void *data, const struct job *job, const struct hop *hop,
                     const struct attempt_callbacks *callbacks, void *attempt) {
    struct engine *engine = data;
    engine->has_started = true;
    if (engine->owner.start) {
        engine->owner.start(engine->owner.data, job, hop, callbacks, attempt);
    } else {
        exec_start(engine->exec, job, hop, callbacks, attempt);
    }
}

static void on_finished(void *data, const struct result *result) {
    const struct engine *engine = data;
    stats_count_result(engine->stats, result);
    if (engine->watch) {
        watch_result(engine->watch, result);
    }
    engine->owner.finished(engine->owner.data, result);
}

static void on_happened(void *data, const struct happening *happening) {
    const struct engine *engine = data;
    if (happening->kind == HAPPENING_ATTEMPTED) {
        const struct outcome *outcome = happening->outcome;
        stats_count_attempt(engine->stats, outcome->http_status, outcome->verdict,
                            outcome->duration, happening->is_retry);
    } else if (happening->kind == HAPPENING_RESUMED) {
        stats_count_wait(engine->stats, happening->time);
    }
    narrator_tell(engine->narrator, happening);
    if (engine->watch) {
        watch_happening(engine->watch, happening);
    }
}

static void on_failed(void *data, const GError *error) {
    engine_fail(data, error);
}

static void on_stirred(void *data) {
    const struct engine *engine = data;
    pump_stir(engine->pump);
}

static void read_gauges(struct stats_gauges *gauges, void *data) {
    const struct engine *engine = data;
    const struct dispatcher_gauges now = dispatcher_gauges(engine->dispatcher);
    *gauges = (struct stats_gauges){
        .queued = now.queued,
        .running = now.running,
        .queue_high_water = now.queue_high_water,
        .oldest_queued = now.oldest_queued,
        .input_complete = engine->owner.is_complete(engine->owner.data),
        .bottleneck = now.bottleneck,
        .stopped = engine->stopped,
        .learned = lessons_to_json(engine->limiter->lessons),
    };
}

static struct dispatcher *new_dispatcher(struct engine *engine) {
    const struct options_limits *limits = &engine->options->limits;
    const struct options_control *control = &engine->options->control;
    const struct dispatcher_options options = {
        .jobs = engine->jobs,
        .keyed = options_are_keyed(engine->options),
        .per_host = limits->per_host,
        .retry = {control->retries, control->retry_delay},
        .breaker = {control->breaker.failures, control->breaker.cooldown},
        .patience = {control->max_wait, control->max_wait_given, engine->ends_at},
        .settlements = (const struct settlement *)limits->settlements->data,
        .settlement_count = limits->settlements->len,
        .clock = usec_now,
        .seed = g_random_int(),
    };
    const struct dispatcher_hooks hooks = {on_start,  on_finished, on_happened,
                                           on_failed, on_stirred,  engine};
    return dispatcher_new(engine->limiter->gate, &options, &hooks);
}

static void on_stats_request(int number G_GNUC_UNUSED, bool from_terminal G_GNUC_UNUSED,
                             void *data) {
    const struct engine *engine = data;
    stats_print(engine->stats);
}

static bool start_watching(struct engine *engine, struct event_base *base, GError **error) {
    /* Under wrap, the signal is the script's. */
    if (engine->options->command != COMMAND_WRAP) {
        engine->stats_request =
            signals_new(base, (const int[]){SIGUSR1, 0}, on_stats_request, engine, error);
        if (!engine->stats_request) {
            return false;
        }
    }
    if (!watch_is_wanted(engine->options)) {
        return true;
    }
    const struct watch_setup setup = {engine->options, &engine->console, engine->dispatcher,
                                      engine->exec,    engine->stats,    engine->pump,
                                      engine->jobs};
    engine->limiter->watch = engine->watch = watch_new(base, &setup, error);
    return engine->watch != NULL;
}

static void stop_watching(struct engine *engine, GError **error) {
    if (engine->watch) {
        watch_finish(engine->watch, error);
        g_clear_pointer(&engine->watch, watch_free);
        engine->limiter->watch = NULL;
    }
    if (engine->stats_request) {
        /* A request that comes too late must not end the process before its output is written. */
        signal(SIGUSR1, SIG_IGN);
        g_clear_pointer(&engine->stats_request, signals_free);
    }
}

bool engine_start(struct engine *engine, struct event_base *base, const char *const *headers,
                  GError **error) {
    const struct options *options = engine->options;
    struct log *log = engine->console.log;
    engine->exec = attempts_new_exec(base, options, headers, engine->jobs, error);
    if (!engine->exec || !attempts_new_source(&engine->source, engine->exec, options, error)) {
        return false;
    }
    const struct limiter_setup setup = {options, log, engine->pump, engine->source,
                                        .resident = true};
    engine->limiter = limiter_new(base, &setup, error);
    if (!engine->limiter) {
        return false;
    }
    engine->narrator = narrator_new(options, engine->jobs, log);
    engine->dispatcher = new_dispatcher(engine);
    const struct stats_options stats = {options->output.stats_file, options->output.stats_interval,
                                        options->limits.key};
    engine->stats =
        stats_new(base, engine->console.streams, log, &stats, read_gauges, engine, error);
    return engine->stats && start_watching(engine, base, error);
}

int engine_close(struct engine *engine, int status) {
    g_autoptr(GError) error = NULL;
    stop_watching(engine, &error);
    if (engine->stats && status != EXIT_USAGE && engine->status != EXIT_SIGNALLED + SIGPIPE) {
        stats_finish(engine->stats, error ? NULL : &error);
    }
    g_clear_pointer(&engine->stats, stats_free);
    g_clear_pointer(&engine->exec, exec_free);
    g_clear_pointer(&engine->source, quota_source_free);
    g_clear_pointer(&engine->limiter, limiter_free);
    g_clear_pointer(&engine->dispatcher, dispatcher_free);
    g_clear_pointer(&engine->narrator, narrator_free);
    pump_free(engine->pump);
    console_close(&engine->console, &error);
    if (!error || status >= EXIT_SIGNALLED || status == EXIT_WRITE) {
        return status;
    }
    if (error->code != ERROR_PIPE) {
        log_directly(error->message);
    }
    return exit_status_of(error);
}

/* Running out of time or a halt must not hide a signal or a fault. */
static bool is_grave(int status) {
    return status != EXIT_DONE && status != EXIT_JOB_FAILED && status != EXIT_LATER;
}

void engine_stop(struct engine *engine, const char *reason, int status) {
    if (!engine->stopped || (is_grave(status) && !is_grave(engine->status))) {
        engine->status = status;
    }
    engine->stopped = engine->stopped ? engine->stopped : reason;
    dispatcher_stop(engine->dispatcher);
    pump_stir(engine->pump);
}

void engine_fail(struct engine *engine, const GError *error) {
    static const char *const reasons[] = {[ERROR_USAGE] = "usage",
                                          [ERROR_STORE] = "store",
                                          [ERROR_STATE] = "store",
                                          [ERROR_WRITE] = "write",
                                          [ERROR_PIPE] = "pipe"};
    const unsigned kind = 1U << error->code;
    if (!(engine->errors_told & kind)) {
        engine->errors_told |= kind;
        if (error->code != ERROR_PIPE) {
            log_error(engine->console.log, "%s", error->message);
        }
        if (engine->watch) {
            watch_error(engine->watch, error->message);
        }
        engine_stop(engine, reasons[error->code], exit_status_of(error));
    }
}

static void look_for_reasons_to_stop(struct engine *engine, bool may_come) {
    const struct impasse impasse = dispatcher_impasse(engine->dispatcher);
    if (impasse.hold != HOLD_NONE && !(may_come && dispatcher_is_starved(engine->dispatcher))) {
        engine_stop(engine, narrator_tell_impasse(engine->narrator, impasse), EXIT_LATER);
    }
}

usec engine_advance(struct engine *engine, bool may_come) {
    const bool has_work = may_come || dispatcher_queued(engine->dispatcher) > 0;
    if (!engine->stopped && has_work && usec_now() >= engine->ends_at) {
        log_notice(engine->console.log, "--run-for %s is over; starting nothing more",
                   duration_format(engine->options->control.run_for).text);
        engine_stop(engine, "run-for", EXIT_LATER);
    }
    if (engine->watch && watch_failure(engine->watch)) {
        engine_fail(engine, watch_failure(engine->watch));
    }
    const usec next = dispatcher_advance(engine->dispatcher);
    if (engine->limiter->error && !engine->closing) {
        engine_fail(engine, engine->limiter->error);
    }
    if (!engine->stopped) {
        look_for_reasons_to_stop(engine, may_come);
    }
    return engine->stopped || !has_work ? next : MIN(next, engine->ends_at);
}

bool engine_wants_total(const struct engine *engine) {
    return engine->watch && watch_wants_total(engine->watch);
}

bool engine_wind_down(struct engine *engine) {
    if (!dispatcher_is_idle(engine->dispatcher)) {
        return false;
    }
    if (!engine->closing) {
        engine->closing = true;
        gate_close(engine->limiter->gate);
        gate_advance(engine->limiter->gate);
    }
    return gate_is_closed(engine->limiter->gate);
}
