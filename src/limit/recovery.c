#include "limit/recovery.h"

/* A lease that ran out longer ago than this is taken for a dead holder's at once. */
#define LONGEST_OUTAGE (10 * USEC_MINUTE)

static bool has_others(const struct ledger *ledger, uint64_t client) {
    LIST_EACH (limit, ledger->limits) {
        LIST_EACH (claim, limit->claims) {
            if (claim->client != client) {
                return true;
            }
        }
    }
    LIST_EACH (claim, ledger->slot_claims) {
        if (claim->client != client) {
            return true;
        }
    }
    return false;
}

static void merge_limit(struct ledger *ledger, struct limit *remembered) {
    struct limit *limit = ledger_find_limit(ledger, &remembered->meter.rule, remembered->history);
    if (limit) {
        meter_cover(&limit->meter, &remembered->meter);
    } else {
        *LIST_APPEND(ledger->limits) = *remembered;
        *remembered = (struct limit){0};
    }
}

static void merge_origin(struct ledger *ledger, struct origin *remembered) {
    /* A source has one scope, whichever resource it tells of. */
    const bool whole = remembered->scope == scope_origin(remembered->scope);
    struct origin *origin =
        ledger_origin(ledger, remembered->name, whole ? "" : remembered->resource);
    const usec paused_until = MAX(origin->paused_until, remembered->paused_until);
    if (remembered->heard_at >= origin->heard_at) {
        const struct origin newer = *remembered;
        *remembered = *origin;
        *origin = newer;
    }
    origin->paused_until = paused_until;
}

bool recovery_reprieve(struct ledger *ledger, bool after_outage, usec now) {
    bool changed = false;
    LIST_EACH (holding, ledger->holdings) {
        if (holding->scope == SCOPE_DECLARED && holding->until <= now && ledger->slots > 0 &&
            (after_outage || (!holding->overdue && now - holding->until < LONGEST_OUTAGE))) {
            ledger_settle(ledger, &holding->cost, holding->until);
            holding->cost = (struct cost){0};
            holding->until = now + LEDGER_REUNION;
            holding->overdue = changed = true;
        }
    }
    return changed;
}

void recovery_merge(struct ledger *ledger, struct ledger *remembered, uint64_t client, usec now) {
    const bool attended = has_others(remembered, client);
    recovery_reprieve(ledger, true, now);
    recovery_reprieve(remembered, true, now);
    ledger_advance(ledger, now);
    ledger_advance(remembered, now);
    if (attended) {
        ledger->closed_until = MAX(ledger->closed_until, now + LEDGER_REUNION);
    }
    if (ledger->slots == 0) {
        ledger->slots = remembered->slots;
    }
    LIST_EACH (limit, remembered->limits) {
        merge_limit(ledger, limit);
    }
    LIST_EACH (origin, remembered->origins) {
        merge_origin(ledger, origin);
    }
    LIST_EACH (old, remembered->holdings) {
        struct holding *holding = ledger_holding(ledger, old->client, old->scope);
        if (holding->until < old->until) {
            *holding = *old;
        }
    }
}

/* Only what certainly counted all along has kept others from spending. */
static void exhaust(struct meter *meter, bool is_certain, usec unseen, usec now) {
    const struct rule *rule = &meter->rule;
    meter_advance(meter, now);
    const double earned = (double)rule->count * (double)unseen / (double)rule->period;
    const amount free = rule_capacity(rule) - (is_certain ? meter_used(meter, now) : 0);
    const amount possible = (amount)MIN((double)free, (double)rule->burst + earned);
    meter_settle(meter, possible, now);
    meter_start(meter, CLAMP(possible, 0, rule->burst), now);
}

void recovery_exhaust(struct ledger *ledger, struct ledger *remembered, usec unseen, usec now) {
    LIST_EACH (limit, remembered->limits) {
        /* A job that was running may have given back part of its estimate. */
        const bool is_certain =
            limit->meter.rule.unit == UNIT_REQUESTS || remembered->holdings.count == 0;
        if (!limit->history) {
            exhaust(&limit->meter, is_certain, unseen, now);
        }
    }
    LIST_EACH (limit, ledger->limits) {
        if (!limit->history && !ledger_find_limit(remembered, &limit->meter.rule, false)) {
            exhaust(&limit->meter, false, unseen, now);
        }
    }
}
