#include "app/dispatch/admission.h"
#include "app/dispatch/aftermath.h"
#include "sched/deadlines.h"

/* How long -j or --slots must have been the only hold before that is worth saying. */
#define CROWDED_FOR USEC_SECOND

/* A lane that is held for less than this is no reason to read further ahead. */
#define STARVED_FOR (500 * USEC_MS)

#define STALE_DEADLINES_MAX 1024

struct dispatcher *dispatcher_new(struct gate *gate, const struct dispatcher_options *options,
                                  const struct dispatcher_hooks *hooks) {
    struct dispatcher *dispatcher = g_new(struct dispatcher, 1);
    *dispatcher = (struct dispatcher){
        .options = *options,
        .hooks = *hooks,
        .gate = gate,
        .queue = queue_new(),
        .backlog = backlog_new(),
        .resources = resources_new(),
        .random = g_rand_new_with_seed(options->seed),
        .tasks = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, task_free),
        .oldest_seq = 1,
    };
    admission_attach(dispatcher);
    return dispatcher;
}

void dispatcher_free(struct dispatcher *dispatcher) {
    g_hash_table_unref(dispatcher->tasks);
    heap_clear(&dispatcher->granted);
    heap_clear(&dispatcher->deadlines);
    g_rand_free(dispatcher->random);
    resources_free(dispatcher->resources);
    backlog_free(dispatcher->backlog);
    queue_free(dispatcher->queue);
    g_free(dispatcher);
}

void dispatcher_set_pager(struct dispatcher *dispatcher, const struct dispatcher_pager *pager) {
    dispatcher->pager = *pager;
}

void dispatcher_check_cost(struct job *job, struct terms terms) {
    for (size_t i = 0; i < terms.rule_count && job->kind != JOB_INVALID; i++) {
        const struct rule *rule = &terms.rules[i];
        const amount cost = cost_get(&job->cost, rule->unit);
        if (cost > rule_capacity(rule)) {
            job_reject(job, "its cost of %.15g is more than the limit %s can ever grant at once",
                       cost_units(cost), rule_format(rule).text);
        }
    }
}

static void check_cost(struct dispatcher *dispatcher, struct job *job) {
    for (size_t i = 0; i < COST_NAMED_MAX && job->cost.units[i]; i++) {
        if (job->kind != JOB_INVALID &&
            !cost_set(&dispatcher->units, job->cost.units[i], 0, NULL)) {
            job_reject(job, "its cost in %s is one named unit more than the %d that a run may have",
                       cost_unit_name(job->cost.units[i]), COST_NAMED_MAX);
        }
    }
    dispatcher_check_cost(job, gate_terms(dispatcher->gate, job->key ? job->key : ""));
    dispatcher_check_cost(job, gate_terms(dispatcher->gate, NULL));
}

static void finish_invalid(struct dispatcher *dispatcher, struct job *job) {
    struct outcome outcome = {0};
    outcome_fail(&outcome, FAILURE_INPUT, "%s", job->problem);
    dispatcher->hooks.finished(
        dispatcher->hooks.data,
        &(struct result){.job = job, .status = STATUS_INVALID, .outcome = &outcome});
    outcome_clear(&outcome);
    job_free(job);
}

void dispatcher_add(struct dispatcher *dispatcher, struct job *job) {
    check_cost(dispatcher, job);
    if (job->kind == JOB_INVALID) {
        finish_invalid(dispatcher, job);
        return;
    }
    dispatcher->unfinished++;
    dispatcher->newest_seq = job->seq;
    dispatcher->queue_high_water = MAX(dispatcher->queue_high_water, dispatcher_queued(dispatcher));
    struct hop *hop = task_first_hop(dispatcher, job);
    queue_add(dispatcher->queue, task_lane(dispatcher, job, hop), job->priority, job->seq);
    hop_free(hop);
    if (job->deadline < USEC_NEVER) {
        deadlines_add(&dispatcher->deadlines, job->deadline, job->seq);
    }
    task_tell(dispatcher, (struct happening){.kind = HAPPENING_QUEUED, .job = job});
    g_autoptr(GError) error = NULL;
    if (!backlog_add(dispatcher->backlog, job, &error)) {
        dispatcher->hooks.failed(dispatcher->hooks.data, error);
    }
}

/* An expired job leaves its entry in the queue, to be passed over when its turn comes. */
static void expire_jobs(struct dispatcher *dispatcher, usec now) {
    struct heap *deadlines = &dispatcher->deadlines;
    while (deadlines_next(deadlines) <= now ||
           deadlines->count > 2 * dispatcher->unfinished + STALE_DEADLINES_MAX) {
        const bool is_due = deadlines_next(deadlines) <= now;
        struct task *task = task_for(dispatcher, deadlines_first(deadlines));
        if (task && task->parked && !(is_due && task_expire(task, now))) {
            task_park(task);
        }
        if (task && !is_due) {
            return;
        }
        deadlines_drop_first(deadlines);
    }
}

static void drain(struct dispatcher *dispatcher) {
    for (int64_t seq = dispatcher->oldest_seq; seq <= dispatcher->newest_seq; seq++) {
        struct task *task = task_for(dispatcher, seq);
        if (task) {
            task_leave_undone(task);
        }
    }
    dispatcher->oldest_seq = dispatcher->newest_seq + 1;
    /* Any that are left could not be read back, which has been reported. */
    dispatcher->unfinished = 0;
}

/* Returns when it will next be worth saying, if nothing changes. */
static usec tell_if_crowded(struct dispatcher *dispatcher, enum hold hold, usec so_far, usec now) {
    if (dispatcher->told_crowded[hold]) {
        return USEC_NEVER;
    }
    if (so_far < CROWDED_FOR) {
        return now + CROWDED_FOR - so_far;
    }
    dispatcher->told_crowded[hold] = true;
    task_tell(dispatcher, (struct happening){.kind = HAPPENING_CROWDED, .hold = hold});
    return USEC_NEVER;
}

static usec watch_crowding(struct dispatcher *dispatcher, usec now) {
    struct stall *stall = &dispatcher->stall;
    const bool crowded = admission_room(dispatcher) <= 0 && dispatcher->running > 0 &&
                         queue_has_ready(dispatcher->queue) && !dispatcher->stopped;
    stall_note_crowding(stall, crowded, now);
    if (crowded) {
        return tell_if_crowded(dispatcher, HOLD_NONE, stall->crowded_run, now);
    }
    return stall->hold == HOLD_SLOTS
               ? tell_if_crowded(dispatcher, HOLD_SLOTS, stall_slotted_for(stall, now), now)
               : USEC_NEVER;
}

static bool is_at_rest(const struct dispatcher *dispatcher) {
    return admission_room(dispatcher) == dispatcher->options.jobs;
}

usec dispatcher_advance(struct dispatcher *dispatcher) {
    usec now = dispatcher->options.clock();
    aftermath_pass_on_replies(dispatcher, now);
    expire_jobs(dispatcher, now);
    usec gate_at = USEC_NEVER;
    do {
        dispatcher->progressed = false;
        admission_launch(dispatcher);
        now = dispatcher->options.clock();
        queue_advance(dispatcher->queue, now);
        admission_ask(dispatcher, now);
        if (dispatcher->stopped) {
            /* Asks can be kept for a whole recess. News and lost state go without them. */
            gate_deny_waiting(dispatcher->gate);
        }
        gate_at = gate_advance(dispatcher->gate);
    } while (dispatcher->progressed);

    const usec crowded_at = watch_crowding(dispatcher, now);
    if (dispatcher->stopped && is_at_rest(dispatcher)) {
        drain(dispatcher);
    }
    if (dispatcher->unfinished == 0) {
        const usec waited = stall_end(&dispatcher->stall, now);
        if (waited > 0) {
            task_tell(dispatcher, (struct happening){.kind = HAPPENING_RESUMED, .time = waited});
        }
        return gate_at;
    }
    const usec gives_up_at = stall_gives_up_at(&dispatcher->stall, &dispatcher->options.patience);
    const usec times[] = {
        crowded_at, admission_next_launch(dispatcher), queue_next_change(dispatcher->queue),
        deadlines_next(&dispatcher->deadlines), gives_up_at > now ? gives_up_at : USEC_NEVER};
    usec next = gate_at;
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
        next = MIN(next, times[i]);
    }
    return next;
}

void dispatcher_hold(struct dispatcher *dispatcher, bool held) {
    if (dispatcher->held && !held) {
        dispatcher->stall.active_at = dispatcher->options.clock();
    }
    dispatcher->held = held;
}

void dispatcher_stop(struct dispatcher *dispatcher) {
    dispatcher->stopped = true;
}

int64_t dispatcher_queued(const struct dispatcher *dispatcher) {
    return dispatcher->unfinished - dispatcher->running;
}

bool dispatcher_is_idle(const struct dispatcher *dispatcher) {
    return dispatcher->unfinished == 0;
}

bool dispatcher_is_starved(const struct dispatcher *dispatcher) {
    const struct queue *queue = dispatcher->queue;
    return !queue_has_ready(queue) && admission_room(dispatcher) > 0 && dispatcher->asking == 0 &&
           dispatcher->stall.hold != HOLD_PROBE &&
           !queue_blocks_newcomers(queue, dispatcher->options.keyed) &&
           (dispatcher->stall.hold == HOLD_NONE ||
            queue_next_change(queue) > dispatcher->options.clock() + STARVED_FOR);
}

struct impasse dispatcher_impasse(const struct dispatcher *dispatcher) {
    if (dispatcher->unfinished == 0 || !is_at_rest(dispatcher) || dispatcher->held) {
        return (struct impasse){0};
    }
    if (queue_is_hopeless(dispatcher->queue)) {
        return (struct impasse){dispatcher->hopeless_hold, dispatcher->hopeless_until};
    }
    const bool outwaited = stall_gives_up_at(&dispatcher->stall, &dispatcher->options.patience) <=
                           dispatcher->options.clock();
    return (struct impasse){outwaited ? dispatcher->stall.hold : HOLD_NONE, USEC_NEVER};
}

bool dispatcher_gave_up(const struct dispatcher *dispatcher) {
    return dispatcher->abandoned && queue_lane_count(dispatcher->queue) == 1;
}

static usec oldest_read_at(struct dispatcher *dispatcher) {
    for (int64_t seq = dispatcher->oldest_seq; seq <= dispatcher->newest_seq; seq++) {
        struct task *task = task_for(dispatcher, seq);
        if (!task) {
            dispatcher->oldest_seq += seq == dispatcher->oldest_seq;
        } else if (task->parked) {
            const usec read_at = task->job->read_at;
            task_park(task);
            return read_at;
        }
    }
    return USEC_NEVER;
}

struct dispatcher_gauges dispatcher_gauges(struct dispatcher *dispatcher) {
    const usec now = dispatcher->options.clock();
    const usec read_at = dispatcher_queued(dispatcher) > 0 ? oldest_read_at(dispatcher) : now;
    return (struct dispatcher_gauges){
        .queued = dispatcher_queued(dispatcher),
        .running = dispatcher->running,
        .queue_high_water = dispatcher->queue_high_water,
        .oldest_queued = MAX(now - read_at, 0),
        .bottleneck = stall_bottleneck(&dispatcher->stall, now),
    };
}
