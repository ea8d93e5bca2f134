#include "limit/answers.h"

/* Declared, total, learned and polled. */
#define CHECKS_MAX 4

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
    bool came_early;          /* Even its first start was far off, so the horizon leaves it few. */
    const struct ask *denied; /* The first ask that it held back. */
};

struct sitting {
    uint64_t client;
    const struct step_clock *clock;
    usec now;
    usec lease_end;
    LIST(struct turn) turns;
};

/* The first ask at a check takes the client out of that queue; a denial puts it back. */
static uint32_t turn_at(struct sitting *sitting, const struct check *check) {
    for (uint32_t i = sitting->turns.count; i-- > 0;) {
        const struct turn *turn = &sitting->turns.items[i];
        if (turn->report == check->report && turn->scope == check->scope) {
            return i;
        }
    }
    struct turn turn = {.report = check->report, .scope = check->scope, .since = USEC_NEVER};
    struct ledger *ledger = check->report->ledger;
    for (uint32_t i = 0; i < ledger->waiters.count; i++) {
        const struct waiter *waiter = &ledger->waiters.items[i];
        if (waiter->client == sitting->client && waiter->scope == check->scope) {
            turn.since = waiter->since;
            check->report->changed = true;
            LIST_REMOVE(ledger->waiters, i, 1);
            break;
        }
    }
    *LIST_APPEND(sitting->turns) = turn;
    return sitting->turns.count - 1;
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

static void charge(const struct sitting *sitting, const struct check *check, const struct ask *ask,
                   usec at) {
    const struct demand *demand = &ask->demand;
    struct ledger *ledger = check->report->ledger;
    if (ask->instant) {
        const usec latest = at + sitting->clock->late_offset - sitting->clock->early_offset;
        ledger_spend_unseen(ledger, check->scope, &demand->cost, latest);
    } else {
        struct holding *holding = ledger_holding(ledger, sitting->client, check->scope);
        cost_add(&holding->cost, &demand->cost, 1);
        holding->count++;
        holding->until = sitting->lease_end;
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
static void deny_likewise(const struct sitting *sitting, struct ask *ask, const struct turn *turn) {
    const struct ask *first = turn->denied;
    ask->answer = ANSWER_WAIT;
    ask->at = first->at;
    ask->wake_at = first->wake_at;
    ask->hold = first->hold;
    ask->reach = first->reach;
    ask->estimate = first->estimate;
    LIST_EACH (waiter, turn->report->ledger->waiters) {
        waiter->wanted += waiter->client == sitting->client && waiter->scope == turn->scope &&
                          waiter->demand.priority == ask->demand.priority;
    }
}

static void deny(const struct sitting *sitting, struct ask *ask, struct waiter *asker,
                 const struct check *check, const struct prospect *prospect) {
    ask->answer = ANSWER_WAIT;
    ask->at = prospect->ready.at - sitting->clock->early_offset;
    ask->wake_at = prospect->wake_at - sitting->clock->early_offset;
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

/* How much of a turn the client has had. The little that it can take too early does not count. */
static double part_used(const struct turn *turn, int64_t share) {
    const double part = MIN((double)turn->granted / (double)share, 1);
    return turn->came_early && part <= 0.5 ? 0 : part;
}

static void answer(struct sitting *sitting, struct ask *ask) {
    struct check checks[CHECKS_MAX];
    uint32_t turns[CHECKS_MAX];
    const size_t count = list_checks(ask, checks);

    /* Its place is kept from one queue to the next, so the longest waiter passes them all. */
    struct waiter asker = {
        .client = sitting->client, .demand = ask->demand, .wanted = 1, .since = sitting->now};
    for (size_t i = 0; i < count; i++) {
        turns[i] = turn_at(sitting, &checks[i]);
        const struct turn *turn = &sitting->turns.items[turns[i]];
        if (turn->denied) {
            deny_likewise(sitting, ask, turn);
            return;
        }
        asker.since = MIN(asker.since, turn->since);
    }

    struct prospect prospects[CHECKS_MAX];
    struct readiness start = {.at = sitting->now};
    size_t worst = count;
    double used = 0;
    for (size_t i = 0; i < count; i++) {
        struct report *report = checks[i].report;
        asker.scope = checks[i].scope;
        prospects[i] =
            prospect_of(report->ledger, &asker, &report->terms->reserve, &sitting->clock->timing);
        readiness_delay(&start, prospects[i].ready.at, prospects[i].ready.hold);
        used = MAX(used, part_used(&sitting->turns.items[turns[i]], prospects[i].share));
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
        /* Otherwise the slowest client gets the last few starts of each burst, and nothing else. */
        asker.since += (usec)(used * (double)(sitting->now - asker.since));
        deny(sitting, ask, &asker, &checks[worst], &prospects[worst]);
        sitting->turns.items[turns[worst]].denied = ask;
        return;
    }

    for (size_t i = 0; i < count; i++) {
        charge(sitting, &checks[i], ask, start.at);
        struct turn *turn = &sitting->turns.items[turns[i]];
        if (turn->granted == 0) {
            turn->came_early = start.at > sitting->now + sitting->clock->timing.lead;
        }
        if (++turn->granted >= prospects[i].share) {
            turn->since = USEC_NEVER;
        }
    }
    ask->answer = ANSWER_GRANTED;
    ask->at = start.at - sitting->clock->early_offset;
    ask->hold = start.hold;
}

static void summarize(const struct sitting *sitting, struct ask *ask) {
    ask->summary = (struct summary){.time = sitting->now};
    summary_narrow(&ask->summary, ask->key->ledger, &ask->key->terms->reserve, &ask->demand.cost);
    if (ask->total) {
        summary_narrow(&ask->summary, ask->total->ledger, &ask->total->terms->reserve,
                       &ask->demand.cost);
    }
}

void answers_give(const struct batch *batch, const struct step_clock *clock, usec lease_end) {
    struct sitting sitting = {
        .client = batch->client, .clock = clock, .now = clock->timing.now, .lease_end = lease_end};
    for (guint i = 0; i < batch->asks->len; i++) {
        struct ask *ask = batch->asks->pdata[i];
        /* Left unwritten, the total makes no two keys contend. */
        ask->skips_total = ask->total && !ledger_is_limited(ask->total->ledger);
        if (!turn_away(ask)) {
            answer(&sitting, ask);
        }
        if (ask->instant) {
            summarize(&sitting, ask);
        }
    }
    LIST_CLEAR(sitting.turns);
}
