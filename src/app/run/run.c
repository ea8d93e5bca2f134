/*
 * The main command: run a list.
 *
 *   feed      the jobs, checked              coverage   limits that would touch no job
 *   resume    what the journal says of one   lobby      who gets a --save file on a resume
 *   delivery  which run, and their results   course     a job through its attempts
 *   trail     the pages it has been led to   saving     its --save file
 *   pages     where the next page is         leftovers  --failed
 *   keyring   credentials in its link        halt       --halt
 *   dry_run   --dry-run
 */
#include "app/commands.h"
#include "app/run/delivery.h"
#include "app/run/dry_run.h"
#include "app/run/halt.h"
#include "app/signals.h"

#include <inttypes.h>
#include <signal.h>

/* Jobs kept at hand when the order of the input is the order of the run. */
#define SHORT_READ_AHEAD 1024

/* Jobs read in one turn of the loop, so that reading a long list delays no reply by much. */
#define READ_SLICE 1024

struct run {
    struct event_base *base;
    struct engine engine;
    struct feed feed;
    struct delivery delivery;
    struct halt halt;
    int signals_seen;
    bool has_read_ahead; /* All that was at hand at the start has been read. */
    bool input_failed;
};

static int64_t read_ahead(const struct run *run) {
    const int64_t most = run->engine.options->control.max_queue;
    if (input_wants_read_ahead(run->feed.input) || dispatcher_is_starved(run->engine.dispatcher) ||
        engine_wants_total(&run->engine)) {
        return most;
    }
    return MIN(most, MAX(SHORT_READ_AHEAD, 2 * run->engine.jobs));
}

static bool has_room_to_read(const struct run *run) {
    return !run->feed.ended && !run->engine.stopped &&
           dispatcher_queued(run->engine.dispatcher) < read_ahead(run);
}

static void note_input_error(struct run *run, const GError *error) {
    if (run->engine.has_started) {
        /* The jobs before it are sound, and some have run, so the rest do too. */
        log_error(run->engine.console.log, "%s", error->message);
        run->input_failed = true;
    } else {
        run->delivery.discards_results = true;
        engine_fail(&run->engine, error);
    }
}

/* Returns whether it stopped only to let other things happen. */
static bool read_jobs(struct run *run) {
    const bool was_ended = run->feed.ended;
    run->feed.started = run->engine.has_started;
    for (int count = 0; count < READ_SLICE; count++) {
        g_autoptr(GError) error = NULL;
        struct job *job = has_room_to_read(run) ? feed_next(&run->feed, &error) : NULL;
        if (error) {
            note_input_error(run, error);
        }
        if (!job && run->feed.ended && !was_ended && input_is_complete(run->feed.input)) {
            coverage_tell_keys(&run->feed.coverage, run->engine.console.log);
        }
        if (!job) {
            return false;
        }
        run->halt.read++;
        delivery_admit(&run->delivery, job);
    }
    return true;
}

/* Whether the jobs that are yet to be read must go where the earlier ones went. */
static bool has_one_lane(const struct run *run) {
    const struct options *options = run->engine.options;
    return !options->limits.key && (options->input.command || input_fixed_origin(run->feed.input));
}

static usec advance(void *data) {
    struct run *run = data;
    struct engine *engine = &run->engine;
    const bool backed_up = results_backed_up(run->delivery.results);
    const bool reading_on = !backed_up && read_jobs(run);
    delivery_release(&run->delivery);
    const bool was_waiting_for_input = !reading_on && has_room_to_read(run);
    /* A file's priorities hold from its first job. */
    run->has_read_ahead |= !reading_on;
    dispatcher_hold(engine->dispatcher, backed_up || !run->has_read_ahead);

    const bool is_full =
        dispatcher_queued(engine->dispatcher) >= engine->options->control.max_queue;
    /* Before more start, so that a kill repeats only what is in flight; again before a sleep. */
    delivery_commit(&run->delivery);
    const usec next = engine_advance(engine, !run->feed.ended && !is_full);
    courses_launch(run->delivery.courses);
    const usec commit_at = delivery_commit(&run->delivery);
    if (!run->feed.ended && has_one_lane(run) && dispatcher_gave_up(engine->dispatcher) &&
        !engine->stopped) {
        engine_stop(engine, "refused", EXIT_LATER);
    }
    /* Again, since the run may have been stopped meanwhile. */
    delivery_release(&run->delivery);
    if ((run->feed.ended || engine->stopped) && engine_wind_down(engine) &&
        delivery_flush(&run->delivery)) {
        event_base_loopbreak(run->base);
    }
    const bool can_read = !backed_up && !was_waiting_for_input && has_room_to_read(run);
    /* Otherwise the next attempt to end brings the next turn soon enough. */
    const bool runs_low = dispatcher_queued(engine->dispatcher) < read_ahead(run) / 2 + 1;
    return reading_on || (can_read && runs_low) ? usec_now() : MIN(next, commit_at);
}

static void on_finished(void *data, const struct result *result) {
    struct run *run = data;
    struct engine *engine = &run->engine;
    const struct options_halt *halt = &engine->options->control.halt;
    delivery_add(&run->delivery, result);
    if (halt_count(&run->halt, halt, result->status) && !engine->stopped) {
        log_error(engine->console.log, "--halt: %" PRId64 " of %" PRId64 " jobs went wrong; %s",
                  run->halt.failures + run->halt.invalid, run->halt.ended + run->halt.invalid,
                  halt->now ? "ending those that run" : "starting nothing more");
        engine_stop(engine, "halt", EXIT_JOB_FAILED);
        if (halt->now) {
            courses_launch(run->delivery.courses);
            exec_abort_all(engine->exec);
        }
    }
}

static void on_start(void *data, const struct job *job, const struct hop *hop,
                     const struct attempt_callbacks *callbacks, void *attempt) {
    const struct run *run = data;
    results_begin(run->delivery.results);
    courses_start(run->delivery.courses, job, hop, callbacks, attempt);
}

static bool is_complete(void *data) {
    const struct run *run = data;
    return input_is_complete(run->feed.input);
}

static void on_readable(void *data) {
    const struct run *run = data;
    pump_stir(run->engine.pump);
}

static void on_results_changed(const GError *error, void *data) {
    struct run *run = data;
    if (error) {
        engine_fail(&run->engine, error);
    }
    if (error && error->code == ERROR_PIPE) {
        /* Nobody will see what the running jobs give. */
        run->delivery.discards_results = true;
        exec_abort_all(run->engine.exec);
    }
    pump_stir(run->engine.pump);
}

static void on_signal(int number, bool from_terminal G_GNUC_UNUSED, void *data) {
    struct run *run = data;
    struct engine *engine = &run->engine;
    engine_stop(engine, "signal", EXIT_SIGNALLED + number);
    if (++run->signals_seen == 1) {
        log_notice(engine->console.log,
                   "stopping: nothing more starts; a second signal ends the jobs that are running");
    } else {
        exec_abort_all(engine->exec);
        results_abandon(run->delivery.results);
    }
}

static int final_status(const struct run *run) {
    const struct engine *engine = &run->engine;
    if (engine->stopped) {
        return engine->status;
    }
    if (stats_results(engine->stats, STATUS_NOT_RUN) > 0) {
        return EXIT_LATER;
    }
    const bool went_wrong = run->halt.failures + run->halt.invalid > 0 || run->input_failed ||
                            run->delivery.has_old_failures;
    return went_wrong ? EXIT_JOB_FAILED : EXIT_DONE;
}

static int run_list(struct run *run, GError **error) {
    static const int stopping[] = {SIGINT, SIGTERM, SIGHUP, 0};
    struct engine *engine = &run->engine;
    const struct options *options = engine->options;
    bool held_elsewhere = false;
    if (!feed_open(&run->feed, run->base, options, engine->console.log, on_readable, run, error) ||
        !delivery_claim(&run->delivery, engine, &run->feed, &held_elsewhere, error) ||
        !engine_start(engine, run->base, input_common_headers(run->feed.input), error) ||
        !delivery_open(&run->delivery, run->base, on_results_changed, run, error)) {
        return held_elsewhere ? resume_give_way(engine->console.log, error) : EXIT_USAGE;
    }
    struct signals *signals = signals_new(run->base, stopping, on_signal, run, error);
    if (!signals) {
        return EXIT_USAGE;
    }
    pump_stir(engine->pump);
    event_base_dispatch(run->base);
    delivery_finish(&run->delivery);
    signals_free(signals);
    return final_status(run);
}

int command_run(struct event_base *base, const struct options *options, GError **error) {
    if (options->control.dry_run) {
        return dry_run(base, options, error);
    }
    struct run run = {.base = base};
    engine_init(&run.engine, base, options,
                &(struct engine_owner){.advance = advance,
                                       .finished = on_finished,
                                       .start = on_start,
                                       .is_complete = is_complete,
                                       .data = &run});
    const int status = run_list(&run, error);
    delivery_close(&run.delivery);
    const int closed = engine_close(&run.engine, status);
    feed_close(&run.feed);
    return closed;
}
