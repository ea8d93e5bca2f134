#include "app/dispatch/admission.h"

#include "app/dispatch/aftermath.h"

/* Asks in a batch: at least this many, so that others see what is wanted; more while all pass. */
#define FEWEST_ASKS 64

/* Jobs that wait for a retry stay in memory, and in an outage every job would join them. */
#define DEFERRED_MAX 8192

/* A grant this late, as after a suspend, may have outlived its lease. */
#define STALE_GRANT USEC_SECOND

static bool starts_before(const void *left, const void *right) {
    const struct task *a = left;
    const struct task *b = right;
    if (a->ticket.ask.at != b->ticket.ask.at) {
        return a->ticket.ask.at < b->ticket.ask.at;
    }
    return a->ask_number < b->ask_number;
}

static const struct heap_order by_start = {starts_before, 0, offsetof(struct task, granted_place)};

static struct task *task_of(struct ticket *ticket) {
    return (struct task *)((char *)ticket - offsetof(struct task, ticket));
}

static void give_back(struct task *task) {
    queue_give_back(task->dispatcher->queue, &task->pick);
    task_park(task);
}

/* What a denial says. `until` is USEC_NEVER when it hangs on something that has yet to happen. */
struct denial {
    enum hold hold;
    enum reach reach;
    usec until;
    usec wake_at;
};

static void block(struct dispatcher *dispatcher, struct lane *lane, struct denial denial,
                  usec now) {
    const bool is_timed = denial.until < USEC_NEVER;
    const bool hopeless = is_timed && patience_is_exceeded(&dispatcher->options.patience,
                                                           denial.hold, denial.until, now);
    if (hopeless) {
        dispatcher->hopeless_until = denial.until;
        dispatcher->hopeless_hold = denial.hold;
    }
    queue_block(dispatcher->queue, lane, denial.reach, (struct block){denial.wake_at, hopeless});
    stall_note_denial(&dispatcher->stall, denial.hold, now);
    if (denial.hold == HOLD_PROBE) {
        lane_note_impatience(lane, (uint32_t)dispatcher->options.jobs, now);
    }
    task_tell_of_lane(dispatcher, lane,
                      (struct happening){.kind = HAPPENING_HELD,
                                         .hold = denial.hold,
                                         .hopeless = hopeless,
                                         .time = is_timed ? MAX(denial.until - now, 0) : 0});
}

/* Whether the task may go ahead. If not, it has been dealt with. */
static bool passes_checks(struct task *task, usec now) {
    struct dispatcher *dispatcher = task->dispatcher;
    struct lane *lane = task->pick.lane;
    if (task_expire(task, now)) {
        return false;
    }
    if (!task->job->origin && gate_is_unguided(dispatcher->gate, lane->key->name)) {
        task_abandon_lane(dispatcher, lane,
                          "with no quota source and no --rate, nothing limits them");
    }
    if (lane->abandoned) {
        task_leave_undone(task);
        return false;
    }
    const usec closes_at = breaker_ready_at(&lane->key->breaker, &dispatcher->options.breaker);
    if (closes_at > now) {
        give_back(task);
        block(dispatcher, lane, (struct denial){HOLD_BREAKER, REACH_KEY, closes_at, closes_at},
              now);
        return false;
    }
    return true;
}

/* A job's resource may have been learned since it was queued. */
static bool moves_lane(struct task *task) {
    struct dispatcher *dispatcher = task->dispatcher;
    if (!resources_are_named(dispatcher->resources, task->pick.lane->origin)) {
        return false;
    }
    struct lane *lane = task_lane(dispatcher, task->job, task->hop);
    if (lane == task->pick.lane) {
        return false;
    }
    queue_again(dispatcher->queue, &task->pick, lane, false);
    task_park(task);
    return true;
}

static void ask_for(struct task *task, usec now) {
    struct dispatcher *dispatcher = task->dispatcher;
    const struct lane *lane = task->pick.lane;
    const segment_id segment = task_segment(task->job, task->hop);
    const bool is_placed = resources_guess(dispatcher->resources, lane->origin, segment).is_sure;
    const bool is_new_ground =
        !is_placed && resources_are_named(dispatcher->resources, lane->origin);
    task->ticket = (struct ticket){
        .key = lane->key->name,
        .origin = lane->origin,
        .resource = lane->resource,
        .segment = segment,
        .ask = {.demand = {.cost = task->job->cost,
                           .priority = task->job->priority,
                           .width = is_new_ground ? 1 : lane->width},
                .segment = is_placed ? 0 : segment,
                .queues = true},
    };
    task->asked_at = now;
    task->ask_number = ++dispatcher->asks;
    dispatcher->asking++;
    gate_ask(dispatcher->gate, &task->ticket);
}

int64_t admission_room(const struct dispatcher *dispatcher) {
    return dispatcher->options.jobs - dispatcher->running - dispatcher->asking -
           dispatcher->granted.count;
}

void admission_ask(struct dispatcher *dispatcher, usec now) {
    const int64_t most = MAX(FEWEST_ASKS, 2 * dispatcher->last_granted);
    struct pick pick;
    while (!dispatcher->stopped && !dispatcher->held && !gate_is_busy(dispatcher->gate) &&
           dispatcher->asking < most && admission_room(dispatcher) > 0 &&
           queue_deferred(dispatcher->queue) < DEFERRED_MAX &&
           queue_take(dispatcher->queue, &pick)) {
        struct task *task = task_for(dispatcher, pick.entry.seq);
        if (!task) {
            queue_release(&pick);
            continue;
        }
        task->pick = pick;
        task->parked = false;
        if (!moves_lane(task) && passes_checks(task, now)) {
            ask_for(task, now);
        }
    }
}

static struct denial denial_of(const struct dispatcher *dispatcher, const struct ask *ask,
                               usec now) {
    /* Jobs in flight may yet give part of their cost back, so the wait is not known until they end.
     */
    if (ask->hold == HOLD_RATE && dispatcher->options.settlement_count > 0 &&
        dispatcher->running + dispatcher->granted.count > 0) {
        return (struct denial){ask->hold, ask->reach, USEC_NEVER,
                               MIN(ask->wake_at, now + USEC_SECOND)};
    }
    return (struct denial){ask->hold, ask->reach, ask_is_timed(ask) ? ask->at : USEC_NEVER,
                           ask->wake_at};
}

static void take_denial(struct task *task, usec now) {
    struct dispatcher *dispatcher = task->dispatcher;
    struct lane *lane = task->pick.lane;
    const struct ask ask = task->ticket.ask;
    ticket_end(&task->ticket, now);
    if (ask.answer == ANSWER_NEVER) {
        outcome_fail(&task->outcome, FAILURE_INPUT,
                     "it costs more than a whole limit: a stored one, or that of the quota source "
                     "less --reserve");
        task_finish(task, STATUS_INVALID);
        return;
    }
    if (task_expire(task, now)) {
        return;
    }
    give_back(task);
    if (ask.answer == ANSWER_MISPLACED) {
        resources_learn(dispatcher->resources, lane->origin, ask.segment, ask.resource);
    } else if (!dispatcher->stopped) {
        block(dispatcher, lane, denial_of(dispatcher, &ask, now), now);
    }
}

static void on_answered(void *data, struct ticket **tickets, size_t count) {
    struct dispatcher *dispatcher = data;
    const usec now = dispatcher->options.clock();
    dispatcher->asking -= (int64_t)count;
    dispatcher->last_granted = 0;
    dispatcher->progressed = true;
    for (size_t i = 0; i < count; i++) {
        if (tickets[i]->ask.answer == ANSWER_GRANTED) {
            heap_place(&dispatcher->granted, &by_start, task_of(tickets[i]), true);
            dispatcher->last_granted++;
        }
    }
    for (size_t i = count; i-- > 0;) {
        if (tickets[i]->ask.answer != ANSWER_GRANTED) {
            take_denial(task_of(tickets[i]), now);
        }
    }
}

static void on_woken(void *data, const char *key, bool total_only) {
    struct dispatcher *dispatcher = data;
    dispatcher->progressed = true;
    if (total_only) {
        queue_wake_total(dispatcher->queue);
    } else {
        queue_wake(dispatcher->queue, key);
    }
}

void admission_attach(struct dispatcher *dispatcher) {
    gate_set_client(dispatcher->gate, &(struct gate_client){on_answered, on_woken, dispatcher});
}

static void launch(struct task *task, usec now) {
    struct dispatcher *dispatcher = task->dispatcher;
    struct lane *lane = task->pick.lane;
    if (breaker_note_start(&lane->key->breaker, now)) {
        task_tell_of_lane(
            dispatcher, lane,
            (struct happening){.kind = HAPPENING_BREAKER, .breaker = BREAKER_HALF_OPEN});
    }
    const usec waited = stall_note_start(&dispatcher->stall, task->asked_at, now);
    if (waited > 0) {
        task_tell(dispatcher, (struct happening){.kind = HAPPENING_RESUMED, .time = waited});
    }
    lane_note_start(lane, now);
    task->busy += task->outcome.duration;
    task->record.attempts += !task->is_continued;
    task->started_at = task->ticket.sent_at = now;
    dispatcher->running++;
    task_tell(dispatcher, (struct happening){.kind = HAPPENING_STARTED,
                                             .job = task->job,
                                             .attempt = task->record.attempts,
                                             .time = now - task->job->read_at});
    dispatcher->hooks.start(dispatcher->hooks.data, task->job, task->hop, &aftermath_callbacks,
                            task);
}

/* Whether what was true when the start was asked for still is. */
static bool is_still_wanted(const struct task *task, usec now) {
    const struct dispatcher *dispatcher = task->dispatcher;
    const struct lane *lane = task->pick.lane;
    return !dispatcher->stopped && !lane->abandoned && lane->refused_at <= task->asked_at &&
           now < task->ticket.ask.at + STALE_GRANT &&
           (task->job->deadline > now || task->has_begun) &&
           breaker_ready_at(&lane->key->breaker, &dispatcher->options.breaker) <= now;
}

void admission_launch(struct dispatcher *dispatcher) {
    struct task *task = NULL;
    while ((task = heap_at(&dispatcher->granted, &by_start, 0))) {
        const usec now = dispatcher->options.clock();
        if (task->ticket.ask.at > now && !dispatcher->stopped) {
            return;
        }
        heap_remove(&dispatcher->granted, &by_start, 0);
        if (is_still_wanted(task, now)) {
            launch(task, now);
            continue;
        }
        ticket_end(&task->ticket, now);
        if (!task_expire(task, now)) {
            give_back(task);
        }
    }
}

usec admission_next_launch(const struct dispatcher *dispatcher) {
    const struct task *task = heap_at(&dispatcher->granted, &by_start, 0);
    return task ? task->ticket.ask.at : USEC_NEVER;
}
