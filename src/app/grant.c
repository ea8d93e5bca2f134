#include "app/grant.h"

#include "app/exit_status.h"
#include "app/figures.h"
#include "base/duration.h"
#include "sched/stall.h"

#include <signal.h>

static struct patience patience_of(const struct grant *grant) {
    const struct options_control *control = &grant->options->control;
    return (struct patience){control->max_wait, control->max_wait_given, USEC_NEVER};
}

static void end_with(struct grant *grant, int status) {
    grant->stage = GRANT_OVER;
    grant->status = status;
}

static void ask(struct grant *grant) {
    const struct options *options = grant->options;
    grant->ticket = (struct ticket){
        .key = options->limits.key ? options->limits.key : "",
        .origin = ORIGIN_ANY,
        .resource = "",
        .ask = {.demand = {.cost = options->limits.cost,
                           .priority = options->control.priority_value},
                .queues = grant->manner != GRANT_TRY,
                .instant = grant->manner != GRANT_HOLD,
                .needs_limit = true},
    };
    grant->stage = GRANT_ASKING;
    gate_ask(grant->limiter->gate, &grant->ticket);
}

static void take_denial(struct grant *grant, const struct ask *ask, usec now) {
    const struct patience patience = patience_of(grant);
    const bool is_timed = ask_is_timed(ask);
    g_autofree char *wait = is_timed ? figures_wait(MAX(ask->at - now, 0)) : NULL;
    grant->stage = GRANT_WAITING;
    grant->ask_at = ask->wake_at;
    stall_note_denial(&grant->stall, ask->hold, now);
    if (grant->manner == GRANT_TRY) {
        end_with(grant, EXIT_LATER);
    } else if (is_timed &&
               patience_is_exceeded(&patience, ask->hold, ask->at, grant->stall.since)) {
        log_error(grant->console.log, "%s; the wait of %s, goes past --max-wait %s",
                  figures_cause(ask->hold), wait, duration_format(patience.max_wait).text);
        end_with(grant, EXIT_LATER);
    } else if (is_timed && ask->at - now >= LONG_WAIT && !grant->announced) {
        log_notice(grant->console.log, "%s; waiting %s", figures_cause(ask->hold), wait);
        grant->announced = true;
    }
}

static void on_answered(void *data, struct ticket **tickets, size_t count G_GNUC_UNUSED) {
    struct grant *grant = data;
    const struct ask *ask = &tickets[0]->ask;
    const usec now = usec_now();
    if (ask->answer == ANSWER_GRANTED) {
        grant->stage = GRANT_GRANTED;
        return;
    }
    ticket_end(tickets[0], now);
    if (ask->answer == ANSWER_WAIT) {
        take_denial(grant, ask, now);
    } else {
        log_error(grant->console.log, "%s",
                  ask->answer == ANSWER_NEVER
                      ? "--cost is more than the whole limit, so it can never be granted"
                      : "no limit is stored for this id and key; give one with --rate");
        end_with(grant, EXIT_USAGE);
    }
}

static void on_woken(void *data, const char *key G_GNUC_UNUSED, bool total_only G_GNUC_UNUSED) {
    struct grant *grant = data;
    grant->ask_at = 0;
}

static void on_signal(int number, bool from_terminal, void *data) {
    struct grant *grant = data;
    if (grant->on_signal) {
        grant->on_signal(number, from_terminal, grant->data);
    } else {
        grant->cancelled_by = number;
        pump_stir(grant->pump);
    }
}

/* Returns when to look again. */
static usec go_on_waiting(struct grant *grant, usec now) {
    const struct patience patience = patience_of(grant);
    const usec gives_up_at = stall_gives_up_at(&grant->stall, &patience);
    if (grant->cancelled_by || grant->limiter->error) {
        end_with(grant, EXIT_SIGNALLED + grant->cancelled_by);
    } else if (gives_up_at <= now) {
        log_error(grant->console.log, "%s; giving up after --max-wait %s",
                  figures_cause(grant->stall.hold), duration_format(patience.max_wait).text);
        end_with(grant, EXIT_LATER);
    } else if (grant->ask_at <= now) {
        ask(grant);
    } else {
        return MIN(grant->ask_at, gives_up_at);
    }
    return now;
}

static usec advance(void *data) {
    struct grant *grant = data;
    const usec now = usec_now();
    const usec next = gate_advance(grant->limiter->gate);
    if (grant->stage == GRANT_ASKING && grant->cancelled_by &&
        gate_withdraw(grant->limiter->gate, &grant->ticket)) {
        end_with(grant, EXIT_SIGNALLED + grant->cancelled_by);
    }
    if (grant->stage == GRANT_WAITING) {
        const usec own = go_on_waiting(grant, now);
        if (own <= now) {
            pump_stir(grant->pump);
        }
        return MIN(next, own);
    }
    if (grant->stage == GRANT_GRANTED && grant->ticket.ask.at > now) {
        return MIN(next, grant->ticket.ask.at);
    }
    if (grant->stage == GRANT_GRANTED) {
        end_with(grant, grant->cancelled_by ? EXIT_SIGNALLED + grant->cancelled_by : EXIT_DONE);
    }
    return next;
}

int grant_obtain(struct grant *grant, struct event_base *base, const struct options *options,
                 enum grant_manner manner, GError **error) {
    static const int passed_on[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, 0};
    *grant = (struct grant){
        .base = base,
        .options = options,
        .manner = manner,
        .console = console_open(base, options),
        .pump = pump_new(base, advance, grant),
    };
    const struct limiter_setup setup = {options, grant->console.log, grant->pump,
                                        .impatient = manner == GRANT_TRY};
    grant->limiter = limiter_new(base, &setup, error);
    grant->signals = grant->limiter ? signals_new(base, passed_on, on_signal, grant, error) : NULL;
    if (!grant->signals) {
        return EXIT_USAGE;
    }
    gate_set_client(grant->limiter->gate, &(struct gate_client){on_answered, on_woken, grant});
    pump_stir(grant->pump);
    while (grant->stage != GRANT_OVER) {
        event_base_loop(base, EVLOOP_ONCE);
    }
    if (grant->limiter->error) {
        g_propagate_error(error, g_error_copy(grant->limiter->error));
        return EXIT_STORE;
    }
    return grant->status;
}

void grant_close(struct grant *grant) {
    if (grant->signals) {
        ticket_end(&grant->ticket, usec_now());
        gate_close(grant->limiter->gate);
        gate_advance(grant->limiter->gate);
        while (!gate_is_closed(grant->limiter->gate)) {
            event_base_loop(grant->base, EVLOOP_ONCE);
        }
        signals_free(grant->signals);
    }
    g_clear_pointer(&grant->limiter, limiter_free);
    pump_free(grant->pump);
    console_close(&grant->console, NULL);
}
