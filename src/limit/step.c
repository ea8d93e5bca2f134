#include "limit/step.h"

#include "base/duration.h"
#include "limit/recovery.h"

#include <string.h>

/* How long a run that neither holds nor waits keeps its limit in force for the others. */
#define CLAIM_TIME (10 * USEC_SECOND)

/* How long the others leave a poll to the client that took it on. */
#define POLL_LEASE (20 * USEC_SECOND)

/* How many other waiters one step considers waking. Each of them wakes further ones. */
#define RING_DEPTH 8

/* Declared, total, learned and polled. */
#define CHECKS_MAX 4

struct step {
    uint64_t client;
    const struct step_clock *clock;
    usec now;
    GArray *rings;
    LIST(struct turn) turns;
};

/* One scope of one ledger that an ask has to pass. */
struct check {
    struct report *report;
    scope_id scope;
    enum reach reach;
};

/* How this batch has fared at one check. */
struct turn {
    struct report *report;
    scope_id scope;
    usec since;               /* The client's place in the queue. */
    int64_t granted;          /* Starts in this turn. */
    const struct ask *denied; /* The first ask that it held back. */
};

/* A client cannot outlive its own private ledger. */
static usec lease_end(const struct step *step) {
    return step->now + (step->rings ? LEDGER_LEASE : DURATION_MAX);
}

/* A source that has never answered must not hold up the runs that come after this one. */
static void abandon_poll(struct report *report) {
    struct origin *source = ledger_find_origin(report->ledger, scope_of(report->terms->source, ""));
    if (source && source->quotas.count == 0) {
        source->poll_at = 0;
    }
}

/* One client polls for all. */
static void offer_poll(const struct step *step, struct report *report) {
    report->poll = POLL_NONE;
    report->poll_at = 0;
    if (report->terms->poll_interval == 0) {
        return;
    }
    if (report->leaving) {
        abandon_poll(report);
        return;
    }
    struct origin *source = ledger_origin(report->ledger, report->terms->source, "");
    if (source->poll_at <= step->now) {
        source->poll_at = step->now + POLL_LEASE;
        report->poll = POLL_REFRESH;
        report->changed = true;
    }
    report->poll_at = source->poll_at - step->clock->early_offset;
}

static void apply_report(const struct step *step, struct report *report) {
    struct ledger *ledger = report->ledger;
    const usec offset = step->clock->late_offset;
    const uint32_t holdings = ledger->holdings.count;
    LIST_REMOVE_IF(holding, ledger->holdings, holding->client == step->client);
    report->changed = report->had_news = ledger->holdings.count < holdings ||
                                         report->holdings.count > 0 || report->arrivals.count > 0 ||
                                         report->replies.count > 0 || report->leaving;
    LIST_EACH (holding, report->holdings) {
        struct holding *renewed = LIST_APPEND(ledger->holdings);
        *renewed = *holding;
        renewed->client = step->client;
        renewed->until = lease_end(step);
    }

    report->changed |= recovery_reprieve(ledger, step->clock->after_outage, step->now);
    ledger_advance(ledger, step->now);
    report->changed |= ledger_declare(ledger, report->terms, step->client, step->rings != NULL);
    report->disputed_until =
        step->rings ? ledger_challenge(ledger, report->terms, step->now, step->rings) : 0;
    report->changed |= report->disputed_until > 0;
    LIST_EACH (arrival, report->arrivals) {
        news_apply_arrival(ledger, arrival, offset);
    }
    LIST_EACH (reply, report->replies) {
        news_apply_reply(ledger, reply, report->terms, offset);
    }
    LIST_EACH (limit, ledger->limits) {
        meter_advance(&limit->meter, step->now);
    }
    if (report->leaving) {
        LIST_REMOVE_IF(waiter, ledger->waiters, waiter->client == step->client);
    }
    report->woken = report->source_woken = false;
    offer_poll(step, report);
}

/* The first ask at a check takes the client out of that queue; a denial puts it back. */
static uint32_t turn_at(struct step *step, const struct check *check) {
    for (uint32_t i = step->turns.count; i-- > 0;) {
        const struct turn *turn = &step->turns.items[i];
        if (turn->report == check->report && turn->scope == check->scope) {
            return i;
        }
    }
    struct turn turn = {.report = check->report, .scope = check->scope, .since = USEC_NEVER};
    struct ledger *ledger = check->report->ledger;
    for (uint32_t i = 0; i < ledger->waiters.count; i++) {
        const struct waiter *waiter = &ledger->waiters.items[i];
        if (waiter->client == step->client && waiter->scope == check->scope) {
            turn.since = waiter->since;
            check->report->changed = true;
            LIST_REMOVE(ledger->waiters, i, 1);
            break;
        }
    }
    *LIST_APPEND(step->turns) = turn;
    return step->turns.count - 1;
}

static scope_id source_scope(const struct ask *ask) {
    return scope_of(ask->source->terms->source, "");
}

static size_t list_checks(const struct ask *ask, struct check *checks) {
    size_t count = 0;
    if (ask->total && !ask->skips_total) {
        checks[count++] = (struct check){ask->total, SCOPE_DECLARED, REACH_TOTAL};
    }
    checks[count++] = (struct check){ask->key, SCOPE_DECLARED, REACH_KEY};
    checks[count++] = (struct check){ask->key, ask->demand.scope, REACH_LANE};
    if (ask->source && !(ask->skips_total && ask->source == ask->total)) {
        checks[count++] = (struct check){ask->source, source_scope(ask), REACH_LANE};
    }
    return count;
}

static bool exceeds_a_limit(const struct report *report, const struct cost *cost) {
    LIST_EACH (limit, report->ledger->limits) {
        if (cost_get(cost, limit->meter.rule.unit) > rule_capacity(&limit->meter.rule)) {
            return true;
        }
    }
    return false;
}

static bool exceeds_the_source(const struct ask *ask) {
    const struct origin *source =
        ask->source ? ledger_find_origin(ask->source->ledger, source_scope(ask)) : NULL;
    for (uint32_t i = 0; source && i < source->quotas.count; i++) {
        const struct quota *quota = &source->quotas.items[i];
        if (!quota_can_hold(quota, cost_get(&ask->demand.cost, quota->unit),
                            &ask->source->terms->reserve)) {
            return true;
        }
    }
    return false;
}

static void charge(const struct step *step, const struct check *check, const struct ask *ask,
                   usec at) {
    const struct demand *demand = &ask->demand;
    struct ledger *ledger = check->report->ledger;
    if (ask->instant) {
        const usec latest = at + step->clock->late_offset - step->clock->early_offset;
        ledger_spend_unseen(ledger, check->scope, &demand->cost, latest);
    } else {
        struct holding *holding = ledger_holding(ledger, step->client, check->scope);
        cost_add(&holding->cost, &demand->cost, 1);
        holding->count++;
        holding->until = lease_end(step);
        holding->probing = demand->width == 1;
    }
    check->report->changed = true;

    LIST_EACH (limit, ledger->limits) {
        if (check->scope == SCOPE_DECLARED) {
            meter_start(&limit->meter, cost_get(&demand->cost, limit->meter.rule.unit), at);
        }
    }
    LIST_EACH (origin, ledger->origins) {
        if (origin->scope == check->scope || origin->scope == scope_origin(check->scope)) {
            struct cost flying = {0};
            ledger_held(ledger, origin->scope, &flying);
            origin_start(origin, &flying, &check->report->terms->reserve, at);
        }
    }
}

static void enqueue(struct report *report, const struct waiter *waiter) {
    struct ledger *ledger = report->ledger;
    uint32_t place = ledger->waiters.count;
    while (place > 0 && prospect_outranks(waiter, &ledger->waiters.items[place - 1])) {
        place--;
    }
    *LIST_INSERT(ledger->waiters, place) = *waiter;
    report->changed = true;
}

/* What held back one job holds back those behind it, or small jobs would starve a large one. */
static void deny_likewise(const struct step *step, struct ask *ask, const struct turn *turn) {
    const struct ask *first = turn->denied;
    ask->answer = ANSWER_WAIT;
    ask->at = first->at;
    ask->wake_at = first->wake_at;
    ask->hold = first->hold;
    ask->reach = first->reach;
    ask->estimate = first->estimate;
    LIST_EACH (waiter, turn->report->ledger->waiters) {
        waiter->wanted += waiter->client == step->client && waiter->scope == turn->scope &&
                          waiter->demand.priority == ask->demand.priority;
    }
}

static void deny(const struct step *step, struct ask *ask, struct waiter *asker,
                 const struct check *check, const struct prospect *prospect) {
    ask->answer = ANSWER_WAIT;
    ask->at = prospect->ready.at - step->clock->early_offset;
    ask->wake_at = prospect->wake_at - step->clock->early_offset;
    ask->hold = prospect->ready.hold;
    ask->reach = check->reach;
    ask->estimate = prospect->ready.estimate && ask->hold != HOLD_QUOTA;
    if (ask->queues) {
        asker->scope = check->scope;
        asker->wake_at = prospect->wake_at;
        enqueue(check->report, asker);
    }
}

/* A resource that several segments have spent is taken to be that of new ones too. */
static bool find_resource(struct ask *ask) {
    const struct origin *found = NULL;
    LIST_EACH (origin, ask->key->ledger->origins) {
        if (scope_origin(origin->scope) == ask->demand.scope &&
            (origin_has_segment(origin, ask->segment) ||
             (!found && origin->segments.count >= SEGMENTS_OF_A_DEFAULT))) {
            found = origin;
        }
    }
    if (found) {
        g_strlcpy(ask->resource, found->resource, sizeof ask->resource);
    }
    return found != NULL;
}

/* Whether waiting would do the ask no good. */
static bool turn_away(struct ask *ask) {
    const struct report *total = ask->total;
    if (exceeds_a_limit(ask->key, &ask->demand.cost) || exceeds_the_source(ask) ||
        (total && exceeds_a_limit(total, &ask->demand.cost))) {
        ask->answer = ANSWER_NEVER;
    } else if (ask->needs_limit && !ledger_is_limited(ask->key->ledger) &&
               !(total && ledger_is_limited(total->ledger))) {
        ask->answer = ANSWER_UNLIMITED;
    } else if (ask->segment && find_resource(ask)) {
        ask->answer = ANSWER_MISPLACED;
    } else {
        return false;
    }
    return true;
}

static void answer(struct step *step, struct ask *ask) {
    struct check checks[CHECKS_MAX];
    uint32_t turns[CHECKS_MAX];
    const size_t count = list_checks(ask, checks);

    /* Its place is kept from one queue to the next, so the longest waiter passes them all. */
    struct waiter asker = {
        .client = step->client, .demand = ask->demand, .wanted = 1, .since = step->now};
    for (size_t i = 0; i < count; i++) {
        turns[i] = turn_at(step, &checks[i]);
        const struct turn *turn = &step->turns.items[turns[i]];
        if (turn->denied) {
            deny_likewise(step, ask, turn);
            return;
        }
        asker.since = MIN(asker.since, turn->since);
    }

    struct prospect prospects[CHECKS_MAX];
    struct readiness start = {.at = step->now};
    size_t worst = count;
    bool served = false;
    for (size_t i = 0; i < count; i++) {
        struct report *report = checks[i].report;
        asker.scope = checks[i].scope;
        prospects[i] =
            prospect_of(report->ledger, &asker, &report->terms->reserve, &step->clock->timing);
        readiness_delay(&start, prospects[i].ready.at, prospects[i].ready.hold);
        served |= step->turns.items[turns[i]].granted > 0;
        if (!prospects[i].grantable &&
            (worst == count || prospects[i].wake_at > prospects[worst].wake_at)) {
            worst = i;
        }
    }

    if (worst < count) {
        if (scope_is_source(checks[worst].scope) && ask->source->poll &&
            prospects[worst].ready.hold == HOLD_PROBE) {
            ask->source->poll = POLL_BLOCKING;
        }
        const usec disputed_until = checks[worst].report->disputed_until;
        if (disputed_until > 0 && disputed_until < prospects[worst].wake_at) {
            prospects[worst].wake_at = disputed_until;
            prospects[worst].ready = (struct readiness){disputed_until, HOLD_PROBE, true};
        }
        asker.since = served ? step->now : asker.since;
        deny(step, ask, &asker, &checks[worst], &prospects[worst]);
        step->turns.items[turns[worst]].denied = ask;
        return;
    }

    for (size_t i = 0; i < count; i++) {
        charge(step, &checks[i], ask, start.at);
        struct turn *turn = &step->turns.items[turns[i]];
        if (++turn->granted >= prospects[i].share) {
            turn->since = USEC_NEVER;
        }
    }
    ask->answer = ANSWER_GRANTED;
    ask->at = start.at - step->clock->early_offset;
    ask->hold = start.hold;
}

/* A waiter sleeps until its own estimate, so it has to be told when things went faster. */
static void ring_waiters(const struct step *step, struct report *report) {
    const struct timing *timing = &step->clock->timing;
    int others = 0;
    LIST_EACH (waiter, report->ledger->waiters) {
        const bool own = waiter->client == step->client;
        if (waiter->wake_at <= step->now || (!own && others++ >= RING_DEPTH)) {
            continue;
        }
        const struct prospect prospect =
            prospect_of(report->ledger, waiter, &report->terms->reserve, timing);
        const bool is_due = prospect.grantable || (prospect.ahead == 0 && !prospect.ready.estimate);
        /* Within its lead it is on time anyway, and a ring would only cost a round trip. */
        if (!is_due || MAX(prospect.wake_at, step->now) + timing->lead / 2 >= waiter->wake_at) {
            continue;
        }
        waiter->wake_at = step->now;
        report->changed = true;
        if (!own) {
            g_array_append_val(step->rings, waiter->client);
        }
        report->woken |= own;
        report->source_woken |= own && scope_is_source(waiter->scope);
    }
}

static usec present_until(const struct step *step, const struct report *report) {
    usec until = report->resident ? step->now + CLAIM_TIME : 0;
    LIST_EACH (holding, report->ledger->holdings) {
        if (holding->client == step->client) {
            until = MAX(until, holding->until);
        }
    }
    LIST_EACH (waiter, report->ledger->waiters) {
        if (waiter->client == step->client) {
            until = MAX(until, waiter->wake_at + LEDGER_GRACE);
        }
    }
    return until;
}

static bool is_told_of(const struct report *report, const struct origin *origin) {
    LIST_EACH (reply, report->replies) {
        if (strcmp(reply->origin, origin->name) == 0) {
            return true;
        }
    }
    return false;
}

static void draw_lessons(const struct step *step, struct report *report) {
    LIST_CLEAR(report->lessons);
    LIST_EACH (origin, report->ledger->origins) {
        if (origin_is_limited(origin) && is_told_of(report, origin)) {
            *LIST_APPEND(report->lessons) =
                lesson_of(report->ledger, origin, &report->terms->reserve, step->now);
        }
    }
}

static void conclude(const struct step *step, struct report *report) {
    struct ledger *ledger = report->ledger;
    if (report->changed) {
        ring_waiters(step, report);
    }
    const struct rule *foreign = ledger_foreign_rule(ledger, report->terms);
    report->foreign = foreign ? *foreign : (struct rule){0};

    report->slotted = ledger_slots(ledger) > 0;
    report->learned = ledger_has_learned(ledger);
    draw_lessons(step, report);

    const usec until = report->leaving ? 0 : present_until(step, report);
    report->present_until = until > 0 ? until - step->clock->early_offset : 0;
    if (step->rings) {
        ledger_claim(ledger, report->terms, step->client, step->now, until);
    }
}

static void summarize(const struct step *step, struct ask *ask) {
    ask->summary = (struct summary){.time = step->now};
    summary_narrow(&ask->summary, ask->key->ledger, &ask->key->terms->reserve, &ask->demand.cost);
    if (ask->total) {
        summary_narrow(&ask->summary, ask->total->ledger, &ask->total->terms->reserve,
                       &ask->demand.cost);
    }
}

bool ask_is_timed(const struct ask *ask) {
    return ask->hold == HOLD_RATE || !ask->estimate;
}

usec ask_retry_after(const struct ask *ask, usec now) {
    if (ask->answer != ANSWER_WAIT) {
        return 0;
    }
    /* Its turn is later than `at` when others wait before it. */
    return ask_is_timed(ask) ? MAX(MAX(ask->at, ask->wake_at) - now, 1) : USEC_SECOND;
}

bool step_only_queues(const struct batch *batch) {
    for (guint i = 0; i < batch->asks->len; i++) {
        const struct ask *ask = batch->asks->pdata[i];
        if (ask->answer != ANSWER_WAIT || !ask->queues) {
            return false;
        }
    }
    for (guint i = 0; i < batch->reports->len; i++) {
        const struct report *report = batch->reports->pdata[i];
        if (report->had_news || report->poll != POLL_NONE) {
            return false;
        }
    }
    return batch->asks->len > 0;
}

void step_drop_refunds(const struct batch *batch) {
    for (guint i = 0; i < batch->reports->len; i++) {
        struct report *report = batch->reports->pdata[i];
        LIST_REMOVE_IF(arrival, report->arrivals, arrival->refund);
    }
}

void step_run(const struct batch *batch, const struct step_clock *clock, GArray *rings) {
    struct step step = {
        .client = batch->client, .clock = clock, .now = clock->timing.now, .rings = rings};
    for (guint i = 0; i < batch->reports->len; i++) {
        apply_report(&step, batch->reports->pdata[i]);
    }
    for (guint i = 0; i < batch->asks->len; i++) {
        struct ask *ask = batch->asks->pdata[i];
        /* Left unwritten, the total makes no two keys contend. */
        ask->skips_total = ask->total && !ledger_is_limited(ask->total->ledger);
        if (!turn_away(ask)) {
            answer(&step, ask);
        }
        if (ask->instant) {
            summarize(&step, ask);
        }
    }
    for (guint i = 0; i < batch->reports->len; i++) {
        conclude(&step, batch->reports->pdata[i]);
    }
    LIST_CLEAR(step.turns);
}
