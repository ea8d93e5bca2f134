#include "app/dispatch/aftermath.h"

static void stir(const struct task *task) {
    task->dispatcher->hooks.stirred(task->dispatcher->hooks.data);
}

static void on_arrived(void *data, usec at) {
    struct task *task = data;
    ticket_arrived(&task->ticket, at, task->dispatcher->options.clock());
    stir(task);
}

/* Whether it is a refusal shows in `done`, which then follows before the dispatcher next runs. */
static void on_answered(void *data, const struct announcement *news) {
    struct task *task = data;
    task->news = news->count > 0 || *news->resource ? g_memdup2(news, sizeof *news) : NULL;
    task->replied_link.data = task;
    g_queue_push_tail_link(&task->dispatcher->replied, &task->replied_link);
    stir(task);
}

static void forget_reply(struct task *task) {
    if (task->replied_link.data) {
        g_queue_unlink(&task->dispatcher->replied, &task->replied_link);
        task->replied_link.data = NULL;
        g_clear_pointer(&task->news, g_free);
    }
}

static void learn_resource(const struct task *task, const struct announcement *news) {
    if (task->job->origin) {
        resources_learn(task->dispatcher->resources, task->ticket.origin, task->ticket.segment,
                        news ? news->resource : "");
    }
}

static void note_accepted(struct task *task, const struct announcement *news, usec now) {
    if (!task->ticket.answered) {
        learn_resource(task, news);
        lane_note_reply(task->pick.lane, news && news->count > 0,
                        (uint32_t)task->dispatcher->options.jobs, now);
        ticket_answered(&task->ticket, REPLY_ACCEPTED, news, NULL, now);
    }
}

void aftermath_pass_on_replies(struct dispatcher *dispatcher, usec now) {
    struct task *task = NULL;
    while ((task = g_queue_peek_head(&dispatcher->replied))) {
        note_accepted(task, task->news, now);
        forget_reply(task);
    }
}

/* The steady pace of the user's strictest limit, in starts per second; or 0. */
static double declared_pace(const struct task *task) {
    const struct terms terms = gate_terms(task->dispatcher->gate, task->ticket.key);
    usec gap = 0;
    for (size_t i = 0; i < terms.rule_count; i++) {
        const struct rule *rule = &terms.rules[i];
        gap = MAX(gap, rule_time_for(rule, cost_get(&task->job->cost, rule->unit)));
    }
    return gap > 0 ? USEC_SECOND / (double)gap : 0;
}

static void note_refused(struct task *task, const struct announcement *news, bool mild, usec now) {
    const bool is_throttled = task->outcome.verdict == VERDICT_THROTTLED;
    struct setback setback = lane_note_refusal(task->pick.lane, is_throttled, task->started_at,
                                               task->dispatcher->options.retry.delay, now);
    setback.mild = mild;
    /* An outage, or one job that is always refused, says nothing about pace. */
    setback.repeated = !is_throttled || task->record.refusals > 0;
    setback.declared = declared_pace(task);
    if (news && *news->resource) {
        learn_resource(task, news);
    }
    ticket_answered(&task->ticket, REPLY_REFUSED, news, &setback, now);
}

static void settle(struct task *task, usec now) {
    const struct dispatcher_options *options = &task->dispatcher->options;
    struct cost real = task->job->cost;
    g_autoptr(GError) error = NULL;
    if (!settle_read(&real, options->settlements, options->settlement_count, &task->outcome.out,
                     &error)) {
        task_tell(task->dispatcher, (struct happening){.kind = HAPPENING_UNSETTLED,
                                                       .job = task->job,
                                                       .text = error->message});
    }
    ticket_settle(&task->ticket, &real, now);
}

static void account_for(struct task *task, const struct ending *ending, usec now) {
    const struct outcome *outcome = &task->outcome;
    const bool is_bare_503 = ending->outcome.verdict == VERDICT_OVERLOADED;
    if (outcome->verdict == VERDICT_THROTTLED || is_bare_503) {
        note_refused(task, ending->announcement, is_bare_503, now);
    } else if (ending->announcement || outcome->exited) {
        note_accepted(task, ending->announcement, now);
        if (outcome->verdict != VERDICT_TRANSIENT && outcome->http_status < 500) {
            lane_note_success(task->pick.lane);
        }
    }
    if (outcome->verdict == VERDICT_SUCCESS && task->dispatcher->options.settlement_count > 0) {
        settle(task, now);
    }
    ticket_end(&task->ticket, now);
}

static void note_detour(const struct task *task, usec now) {
    struct dispatcher *dispatcher = task->dispatcher;
    struct key_queue *key = task->pick.lane->key;
    if (breaker_note_detour(&key->breaker, &dispatcher->options.breaker, task->started_at, now)) {
        queue_wake(dispatcher->queue, key->name);
    }
}

static void update_breaker(const struct task *task, usec now) {
    struct dispatcher *dispatcher = task->dispatcher;
    struct key_queue *key = task->pick.lane->key;
    const enum verdict verdict = task->outcome.verdict;
    if (verdict == VERDICT_REDIRECT) {
        note_detour(task, now);
        return;
    }
    /* A refusal is no failure, but as a probe it has to settle the matter one way or the other. */
    if ((verdict != VERDICT_THROTTLED || key->breaker.state == BREAKER_HALF_OPEN) &&
        breaker_note_end(&key->breaker, &dispatcher->options.breaker, verdict != VERDICT_SUCCESS,
                         task->started_at, now)) {
        queue_wake(dispatcher->queue, key->name);
        task_tell_of_lane(dispatcher, task->pick.lane,
                          (struct happening){.kind = HAPPENING_BREAKER,
                                             .breaker = key->breaker.state,
                                             .time = dispatcher->options.breaker.cooldown});
    }
}

static void requeue(struct task *task, struct retry_decision decision, usec now) {
    struct dispatcher *dispatcher = task->dispatcher;
    task->is_retry = decision.action == RETRY_LATER;
    task_tell(dispatcher, (struct happening){.kind = HAPPENING_REQUEUED,
                                             .job = task->job,
                                             .attempt = task->record.attempts,
                                             .outcome = &task->outcome,
                                             .time = decision.delay});
    if (task_expire(task, now)) {
        return;
    }
    capture_clear(&task->outcome.out);
    capture_clear(&task->outcome.err);
    if (task->is_retry) {
        queue_defer(dispatcher->queue, &task->pick, now + decision.delay);
    } else {
        queue_again(dispatcher->queue, &task->pick, task_lane(dispatcher, task->job, task->hop),
                    !task->is_continued);
    }
    task_park(task);
}

static enum job_status final_status(enum verdict verdict) {
    if (verdict == VERDICT_SUCCESS) {
        return STATUS_OK;
    }
    return verdict == VERDICT_UNKNOWN ? STATUS_UNKNOWN : STATUS_FAILED;
}

static void decide(struct task *task, usec now) {
    struct dispatcher *dispatcher = task->dispatcher;
    const enum verdict verdict = task->outcome.verdict;
    const struct retry_decision decision =
        task->is_continued ? (struct retry_decision){.action = RETRY_REQUEUE}
                           : retry_decide(&task->record, &dispatcher->options.retry, verdict,
                                          task->pick.lane, g_rand_double(dispatcher->random));
    if (verdict == VERDICT_CUT_OFF) {
        task_abandon_lane(dispatcher, task->pick.lane, task->outcome.message);
    }
    if (decision.action == RETRY_ABANDON) {
        task_abandon_lane(dispatcher, task->pick.lane, "still refused after ten pauses in a row");
        task_leave_undone(task);
    } else if (decision.action == RETRY_FINISH) {
        task_finish(task, final_status(verdict));
    } else {
        requeue(task, decision, now);
    }
}

/* The job keeps its place in the queue, so that few jobs are half done at a time. */
static void turn_page(struct task *task, const char *dead_end) {
    struct dispatcher *dispatcher = task->dispatcher;
    task_turn_page(task);
    if (dead_end) {
        outcome_fail(&task->outcome, FAILURE_SERVER, "%s", dead_end);
        task_finish(task, STATUS_FAILED);
        return;
    }
    task->is_retry = false;
    queue_again(dispatcher->queue, &task->pick, task_lane(dispatcher, task->job, task->hop), false);
    task_park(task);
}

static void on_done(void *data, struct ending *ending) {
    struct task *task = data;
    struct dispatcher *dispatcher = task->dispatcher;
    const usec now = dispatcher->options.clock();
    stir(task);
    forget_reply(task);
    dispatcher->running--;
    dispatcher->stall.active_at = now;
    if (ending->error) {
        dispatcher->hooks.failed(dispatcher->hooks.data, ending->error);
    }

    struct outcome *outcome = &task->outcome;
    outcome_clear(outcome);
    *outcome = ending->outcome;
    outcome->verdict = retry_settle_verdict(outcome->verdict, &task->record, task->pick.lane);
    if (outcome->verdict == VERDICT_THROTTLED) {
        outcome->failure = FAILURE_RATE_LIMIT;
    }
    task->has_begun |= outcome->verdict != VERDICT_THROTTLED;
    task_tell(dispatcher, (struct happening){.kind = HAPPENING_ATTEMPTED,
                                             .job = task->job,
                                             .attempt = task->record.attempts,
                                             .outcome = outcome,
                                             .is_retry = task->is_retry});
    account_for(task, ending, now);
    update_breaker(task, now);

    task->is_continued = ending->next != NULL;
    if (ending->next) {
        hop_free(task->hop);
        task->hop = ending->next;
    }
    if (ending->dead_end || (ending->next && outcome->verdict == VERDICT_SUCCESS)) {
        turn_page(task, ending->dead_end);
    } else {
        decide(task, now);
    }
}

/* The grant is given back and the job asks again, as if it had not been launched. */
static void on_withdrawn(void *data) {
    struct task *task = data;
    struct dispatcher *dispatcher = task->dispatcher;
    const usec now = dispatcher->options.clock();
    stir(task);
    dispatcher->running--;
    task_tell(dispatcher, (struct happening){.kind = HAPPENING_REQUEUED,
                                             .job = task->job,
                                             .attempt = task->record.attempts,
                                             .outcome = &(struct outcome){0}});
    task->record.attempts -= !task->is_continued;
    task->busy -= task->outcome.duration;
    ticket_end(&task->ticket, now);
    note_detour(task, now);
    if (!task_expire(task, now)) {
        queue_give_back(dispatcher->queue, &task->pick);
        task_park(task);
    }
}

const struct attempt_callbacks aftermath_callbacks = {on_arrived, on_answered, on_done,
                                                      on_withdrawn};
