#include "limit/prospect.h"

/* When to look again for what only a reply can free; a ring normally comes first. */
#define REPLY_PATIENCE USEC_SECOND

/* Between the waiters who would notice that the head of the queue has died. */
#define WATCH_STAGGER (50 * USEC_MS)

/* What the waiters ahead have set aside. */
struct reservation {
    struct cost cost;
    int64_t turns;
    usec first_wake;
};

static const struct reservation nobody;

bool prospect_outranks(const struct waiter *a, const struct waiter *b) {
    if (a->demand.priority != b->demand.priority) {
        return a->demand.priority > b->demand.priority;
    }
    return a->since != b->since ? a->since < b->since : a->client < b->client;
}

static void await(struct readiness *ready, usec at, enum hold hold) {
    readiness_delay(ready, at, hold);
    ready->estimate = true;
}

/* A slot comes free when a job ends, which rings, or when a killed holder's lease does. */
static usec first_lapse(const struct ledger *ledger, uint64_t client, usec now) {
    usec first = now + LEDGER_LEASE;
    LIST_EACH (holding, ledger->holdings) {
        if (holding->client != client && holding->scope == SCOPE_DECLARED) {
            first = MIN(first, holding->until);
        }
    }
    return first;
}

static struct readiness declared_ready(const struct ledger *ledger, const struct waiter *asker,
                                       const struct reservation *before, usec now) {
    struct readiness ready = {.at = now};
    readiness_delay(&ready, ledger->closed_until, HOLD_STORE);
    struct cost held = {0};
    const int64_t running = ledger_held(ledger, SCOPE_DECLARED, &held);
    LIST_EACH (limit, ledger->limits) {
        const GQuark unit = limit->meter.rule.unit;
        const amount open = cost_get(&held, unit);
        const amount reserved = cost_get(&before->cost, unit);
        const amount cost = cost_get(&asker->demand.cost, unit);
        /* A cost that is only known afterwards still has to wait for an overdrawn limit. */
        const amount needed = unit == UNIT_REQUESTS ? cost : MAX(cost, 1);
        if (!limit->history && needed > 0) {
            readiness_delay(&ready, meter_ready_at(&limit->meter, open, reserved, needed, now),
                            HOLD_RATE);
            ready.estimate |= meter_estimates(&limit->meter, open + reserved + needed);
        }
    }
    const int64_t slots = ledger_slots(ledger);
    if (slots > 0 && running + before->turns >= slots) {
        await(&ready, first_lapse(ledger, asker->client, now), HOLD_SLOTS);
    }
    return ready;
}

/* A client starts narrow, and while nobody has heard from the origin only one client starts. */
static bool is_too_wide(const struct ledger *ledger, const struct waiter *asker) {
    const bool unheard = !ledger_find_origin(ledger, scope_origin(asker->scope));
    int64_t unanswered = 0;
    LIST_EACH (holding, ledger->holdings) {
        if (holding->scope == asker->scope &&
            (holding->client == asker->client || (unheard && holding->probing))) {
            unanswered += holding->count;
        }
    }
    return unanswered >= asker->demand.width;
}

/* A command brings no news of a quota, so past the reset there is nothing to probe for. */
static usec command_ready_at(const struct ledger *ledger, const struct origin *origin,
                             const struct waiter *asker, const struct reservation *before,
                             const struct reserve *reserve, usec now) {
    struct cost wanted = before->cost;
    ledger_held(ledger, asker->scope, &wanted);
    ledger_held(ledger, origin->scope, &wanted);
    cost_add(&wanted, &asker->demand.cost, 1);
    usec ready = now;
    LIST_EACH (quota, origin->quotas) {
        const amount needed = cost_get(&wanted, quota->unit);
        const usec own = needed > 0 ? quota_ready_at(quota, needed, reserve, now) : now;
        ready = MAX(ready, MIN(own, quota->reset_at));
    }
    return ready;
}

static struct readiness learned_ready(const struct ledger *ledger, const struct waiter *asker,
                                      const struct reservation *before,
                                      const struct reserve *reserve, usec now) {
    const scope_id any = scope_of(ORIGIN_ANY, "");
    struct readiness ready = {.at = now};
    LIST_EACH (origin, ledger->origins) {
        if (origin->scope == asker->scope || origin->scope == scope_origin(asker->scope)) {
            struct cost ahead = before->cost;
            ledger_held(ledger, origin->scope, &ahead);
            const struct readiness own =
                origin_ready(origin, &ahead, before->turns, &asker->demand.cost, reserve, now);
            readiness_delay(&ready, own.at, own.hold);
        } else if (asker->scope == any || origin->scope == any) {
            /* Nobody knows where a command goes, so it shares every pause of its key. */
            readiness_delay(&ready, origin->paused_until, HOLD_PAUSE);
            if (asker->scope == any && ledger_counts_commands(ledger, origin)) {
                readiness_delay(&ready,
                                command_ready_at(ledger, origin, asker, before, reserve, now),
                                HOLD_QUOTA);
            }
        }
    }
    if (asker->demand.width > 0 && is_too_wide(ledger, asker)) {
        await(&ready, now + REPLY_PATIENCE, HOLD_PROBE);
    }
    return ready;
}

/* A source is polled where an origin would be probed. */
static struct readiness source_ready(const struct ledger *ledger, const struct waiter *asker,
                                     const struct reservation *before,
                                     const struct reserve *reserve, usec now) {
    struct readiness ready = {.at = now};
    const struct origin *source = ledger_find_origin(ledger, asker->scope);
    if (!source) {
        return ready;
    }
    /* Whoever polled it has gone, so a reset is all that there is to wait for. */
    const bool is_deserted = source->poll_at + LEDGER_GRACE <= now;
    struct cost wanted = before->cost;
    ledger_held(ledger, asker->scope, &wanted);
    cost_add(&wanted, &asker->demand.cost, 1);
    bool known = source->quotas.count > 0;
    LIST_EACH (quota, source->quotas) {
        if (cost_get(&wanted, quota->unit) > quota_left(quota, reserve, now) &&
            !(is_deserted && quota->reset_at <= now)) {
            await(&ready, quota->reset_at, HOLD_QUOTA);
            known = quota->reset_at > now;
        }
    }
    if (!known && !is_deserted) {
        await(&ready, MAX(source->poll_at, now + REPLY_PATIENCE), HOLD_PROBE);
    }
    return ready;
}

static struct readiness ready_after(const struct ledger *ledger, const struct waiter *asker,
                                    const struct reservation *before, const struct reserve *reserve,
                                    usec now) {
    if (asker->scope == SCOPE_DECLARED) {
        return declared_ready(ledger, asker, before, now);
    }
    if (scope_is_source(asker->scope)) {
        return source_ready(ledger, asker, before, reserve, now);
    }
    return learned_ready(ledger, asker, before, reserve, now);
}

/* An equal part of what may start at once, but enough to be worth a round trip. */
static int64_t share_of(const struct ledger *ledger, const struct waiter *waiter,
                        const struct timing *timing) {
    const double parts = ledger->waiters.count + 1;
    double share = G_MAXINT;
    LIST_EACH (limit, ledger->limits) {
        const struct rule *rule = &limit->meter.rule;
        const double cost = (double)cost_get(&waiter->demand.cost, rule->unit);
        if (waiter->scope == SCOPE_DECLARED && !limit->history && cost > 0) {
            const double earned = (double)rule->count * (double)(timing->horizon - timing->lead) /
                                  (double)rule->period;
            share = MIN(share, MAX((double)rule->burst / parts, earned) / cost);
        }
    }
    const struct origin *origin = ledger_find_origin(ledger, waiter->scope);
    if (origin) {
        LIST_EACH (quota, origin->quotas) {
            const double cost = (double)MAX(cost_get(&waiter->demand.cost, quota->unit), 1);
            share = MIN(share, (double)quota->limit / parts / cost);
        }
    }
    const bool by_turns = origin ? origin->pace.rate > 0 || origin->stated_gap > 0
                                 : waiter->scope == SCOPE_DECLARED && ledger_slots(ledger) > 0;
    return by_turns ? 1 : (int64_t)MAX(share, 1);
}

static struct reservation reserve_ahead(const struct ledger *ledger, const struct waiter *asker,
                                        const struct timing *timing) {
    struct reservation before = {.first_wake = USEC_NEVER};
    LIST_EACH (waiter, ledger->waiters) {
        if (!prospect_outranks(waiter, asker)) {
            break;
        }
        if (waiter->client != asker->client && waiter->scope == asker->scope) {
            const bool urgent = waiter->demand.priority > asker->demand.priority;
            const int64_t share = urgent ? waiter->wanted : share_of(ledger, waiter, timing);
            cost_add(&before.cost, &waiter->demand.cost, MIN(waiter->wanted, share));
            before.turns++;
            before.first_wake = MIN(before.first_wake, waiter->wake_at);
        }
    }
    return before;
}

struct prospect prospect_of(const struct ledger *ledger, const struct waiter *asker,
                            const struct reserve *reserve, const struct timing *timing) {
    const usec now = timing->now;
    const struct reservation before = reserve_ahead(ledger, asker, timing);
    struct prospect prospect = {
        .ready = ready_after(ledger, asker, &nobody, reserve, now),
        .share = share_of(ledger, asker, timing),
        .ahead = before.turns,
    };
    const struct readiness turn =
        before.turns > 0 ? ready_after(ledger, asker, &before, reserve, now) : prospect.ready;
    prospect.grantable = !turn.estimate && turn.at <= now + timing->horizon;
    if (prospect.ready.at == now && !prospect.grantable) {
        prospect.ready.hold = turn.hold;
    }

    prospect.wake_at = turn.estimate ? MAX(turn.at, now + timing->horizon) : turn.at - timing->lead;
    if (before.turns > 0) {
        const usec stagger = MAX(WATCH_STAGGER, timing->horizon) * (before.turns - 1);
        prospect.wake_at = MIN(prospect.wake_at, before.first_wake + LEDGER_GRACE + stagger);
    }
    return prospect;
}
