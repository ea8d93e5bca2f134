#include "limit/ledger.h"

/* A crawl meets origins by the thousand. Past this many, those that only answered are dropped. */
#define ORIGINS_KEPT 64

static void remove_limit(struct ledger *ledger, uint32_t index) {
    meter_clear(&ledger->limits.items[index].meter);
    LIST_CLEAR(ledger->limits.items[index].claims);
    LIST_REMOVE(ledger->limits, index, 1);
}

void ledger_clear(struct ledger *ledger) {
    while (ledger->limits.count > 0) {
        remove_limit(ledger, ledger->limits.count - 1);
    }
    LIST_EACH (origin, ledger->origins) {
        origin_clear(origin);
    }
    LIST_CLEAR(ledger->origins);
    LIST_CLEAR(ledger->slot_claims);
    LIST_CLEAR(ledger->holdings);
    LIST_CLEAR(ledger->waiters);
    *ledger = (struct ledger){0};
}

bool ledger_counts_commands(const struct ledger *ledger, const struct origin *origin) {
    LIST_EACH (other, ledger->origins) {
        if (*origin->resource && scope_origin(other->scope) == scope_origin(origin->scope) &&
            (other->segments.count > origin->segments.count)) {
            return false;
        }
    }
    return !scope_is_source(origin->scope);
}

void ledger_spend_unseen(struct ledger *ledger, scope_id scope, const struct cost *cost, usec at) {
    if (scope == SCOPE_DECLARED) {
        ledger_settle(ledger, cost, at);
    }
    const bool is_command = scope == scope_of(ORIGIN_ANY, "");
    LIST_EACH (origin, ledger->origins) {
        if (scope_overlaps(origin->scope, scope) ||
            (is_command && ledger_counts_commands(ledger, origin))) {
            LIST_EACH (quota, origin->quotas) {
                quota_spend(quota, cost_get(cost, quota->unit), at);
            }
        }
    }
}

void ledger_advance(struct ledger *ledger, usec now) {
    LIST_EACH (holding, ledger->holdings) {
        if (holding->until <= now) {
            ledger_spend_unseen(ledger, holding->scope, &holding->cost, holding->until);
        }
    }
    LIST_REMOVE_IF(holding, ledger->holdings, holding->until <= now);
    LIST_REMOVE_IF(waiter, ledger->waiters, waiter->wake_at + LEDGER_GRACE <= now);
    LIST_REMOVE_IF(claim, ledger->slot_claims, claim->until <= now);
    LIST_EACH (limit, ledger->limits) {
        meter_advance(&limit->meter, now);
        LIST_REMOVE_IF(claim, limit->claims, claim->until <= now);
    }
    for (uint32_t i = ledger->origins.count; i-- > 0;) {
        struct origin *origin = &ledger->origins.items[i];
        if (origin_idle_at(origin) <= now ||
            (i + ORIGINS_KEPT < ledger->origins.count && !origin_is_limited(origin))) {
            origin_clear(origin);
            LIST_REMOVE(ledger->origins, i, 1);
        }
    }
}

static bool is_declared(const struct limit *limit, const struct terms *terms) {
    for (size_t i = 0; i < terms->rule_count && !limit->history; i++) {
        if (rule_equal(&limit->meter.rule, &terms->rules[i])) {
            return true;
        }
    }
    return false;
}

/* The finest log that reaches back a whole span of the rule; failing that, the longest. */
static const struct meter *best_record(const struct ledger *ledger, const struct rule *rule) {
    const struct meter *best = NULL;
    LIST_EACH (limit, ledger->limits) {
        const struct rule *other = &limit->meter.rule;
        if (other->unit != rule->unit || other->algorithm != ALGORITHM_WINDOW) {
            continue;
        }
        const bool reaches = other->period >= rule_span(rule);
        if (!best ||
            (best->rule.period < rule_span(rule) ? other->period > best->rule.period
                                                 : reaches && other->period < best->rule.period)) {
            best = &limit->meter;
        }
    }
    return best;
}

struct limit *ledger_find_limit(const struct ledger *ledger, const struct rule *rule,
                                bool history) {
    LIST_EACH (limit, ledger->limits) {
        const struct rule *own = &limit->meter.rule;
        if (limit->history == history &&
            (history ? own->unit == rule->unit : rule_equal(own, rule))) {
            return limit;
        }
    }
    return NULL;
}

static bool add_rule(struct ledger *ledger, const struct rule *rule) {
    if (ledger_find_limit(ledger, rule, false)) {
        return false;
    }
    struct limit added = {.meter.rule = *rule};
    const struct meter *record = best_record(ledger, rule);
    if (record) {
        meter_inherit(&added.meter, record);
    }
    *LIST_APPEND(ledger->limits) = added;
    return true;
}

static void keep_history(struct ledger *ledger, GQuark unit, usec reach) {
    const struct rule rule = {
        .unit = unit, .count = AMOUNT_MAX, .burst = AMOUNT_MAX, .period = MAX(reach, USEC_DAY)};
    struct limit *kept = ledger_find_limit(ledger, &rule, true);
    if (kept) {
        kept->meter.rule.period = MAX(kept->meter.rule.period, reach);
    } else {
        *LIST_APPEND(ledger->limits) = (struct limit){.meter.rule = rule, .history = true};
    }
}

bool ledger_declare(struct ledger *ledger, const struct terms *terms, uint64_t client,
                    bool shared) {
    LIST_REMOVE_IF(claim, ledger->slot_claims, claim->client == client);
    const bool sets_slots = terms->slots > 0 || (terms->replaces && ledger->slot_claims.count == 0);
    bool changed = sets_slots && terms->slots != ledger->slots;
    if (changed) {
        ledger->slots = terms->slots;
    }
    if (shared) {
        keep_history(ledger, UNIT_REQUESTS, 0);
    }
    for (size_t i = 0; i < terms->rule_count; i++) {
        if (shared) {
            keep_history(ledger, terms->rules[i].unit, rule_span(&terms->rules[i]));
        }
        changed |= add_rule(ledger, &terms->rules[i]);
    }

    for (uint32_t i = ledger->limits.count;
         (terms->rule_count > 0 || terms->replaces) && i-- > 0;) {
        struct limit *limit = &ledger->limits.items[i];
        if (!limit->history && !is_declared(limit, terms)) {
            LIST_REMOVE_IF(claim, limit->claims, claim->client == client);
            if (limit->claims.count == 0) {
                remove_limit(ledger, i);
                changed = true;
            }
        }
    }
    return changed;
}

void ledger_claim(struct ledger *ledger, const struct terms *terms, uint64_t client, usec now,
                  usec until) {
    LIST_EACH (limit, ledger->limits) {
        LIST_REMOVE_IF(claim, limit->claims, claim->client == client);
        if (until > 0 && is_declared(limit, terms)) {
            *LIST_APPEND(limit->claims) =
                (struct claim){.client = client, .until = until, .heard_at = now};
        }
    }
    LIST_REMOVE_IF(claim, ledger->slot_claims, claim->client == client);
    if (until > 0 && terms->slots > 0) {
        *LIST_APPEND(ledger->slot_claims) =
            (struct claim){.client = client, .until = until, .slots = terms->slots};
    }
}

static void challenge(struct ledger *ledger, struct claim *claim, usec now, GArray *rings) {
    claim->heard_at = 0;
    claim->until = MIN(claim->until, now + LEDGER_GRACE);
    g_array_append_val(rings, claim->client);
    LIST_EACH (waiter, ledger->waiters) {
        if (waiter->client == claim->client) {
            waiter->wake_at = now;
        }
    }
}

usec ledger_challenge(struct ledger *ledger, const struct terms *terms, usec now, GArray *rings) {
    usec settled_at = 0;
    LIST_EACH (limit, ledger->limits) {
        if (!terms->replaces || is_declared(limit, terms)) {
            continue;
        }
        LIST_EACH (claim, limit->claims) {
            if (claim->heard_at != 0 && claim->heard_at + LEDGER_LEASE < now) {
                challenge(ledger, claim, now, rings);
            }
            settled_at = claim->heard_at == 0 ? MAX(settled_at, claim->until) : settled_at;
        }
    }
    return settled_at;
}

bool ledger_has_learned(const struct ledger *ledger) {
    LIST_EACH (origin, ledger->origins) {
        if (origin_is_limited(origin)) {
            return true;
        }
    }
    return false;
}

bool ledger_is_limited(const struct ledger *ledger) {
    static const struct terms none;
    return ledger->slots > 0 || ledger_foreign_rule(ledger, &none) || ledger_has_learned(ledger);
}

const struct rule *ledger_foreign_rule(const struct ledger *ledger, const struct terms *terms) {
    LIST_EACH (limit, ledger->limits) {
        if (!limit->history && !is_declared(limit, terms)) {
            return &limit->meter.rule;
        }
    }
    return NULL;
}

void ledger_settle(struct ledger *ledger, const struct cost *cost, usec at) {
    LIST_EACH (limit, ledger->limits) {
        meter_settle(&limit->meter, cost_get(cost, limit->meter.rule.unit), at);
    }
}

struct holding *ledger_holding(struct ledger *ledger, uint64_t client, scope_id scope) {
    LIST_EACH (holding, ledger->holdings) {
        if (holding->client == client && holding->scope == scope) {
            return holding;
        }
    }
    struct holding *holding = LIST_APPEND(ledger->holdings);
    *holding = (struct holding){.client = client, .scope = scope};
    return holding;
}

int64_t ledger_held(const struct ledger *ledger, scope_id scope, struct cost *cost) {
    int64_t count = 0;
    LIST_EACH (holding, ledger->holdings) {
        if (scope_overlaps(holding->scope, scope)) {
            cost_add(cost, &holding->cost, 1);
            count += holding->count;
        }
    }
    return count;
}

int64_t ledger_slots(const struct ledger *ledger) {
    int64_t slots = ledger->slots;
    LIST_EACH (claim, ledger->slot_claims) {
        slots = MIN(slots, claim->slots);
    }
    return slots;
}

struct origin *ledger_find_origin(const struct ledger *ledger, scope_id scope) {
    LIST_EACH (origin, ledger->origins) {
        if (origin->scope == scope) {
            return origin;
        }
    }
    return NULL;
}

struct origin *ledger_origin(struct ledger *ledger, const char *name, const char *resource) {
    const scope_id scope = scope_of(name, resource);
    struct origin *origin = ledger_find_origin(ledger, scope);
    if (!origin) {
        origin = LIST_APPEND(ledger->origins);
        *origin = (struct origin){.scope = scope, .name = g_strdup(name)};
        g_strlcpy(origin->resource, resource, sizeof origin->resource);
    }
    return origin;
}

usec ledger_idle_at(const struct ledger *ledger) {
    usec held_until = 0;
    LIST_EACH (holding, ledger->holdings) {
        held_until = MAX(held_until, holding->until);
    }
    usec idle = MAX(held_until, ledger->closed_until);
    LIST_EACH (limit, ledger->limits) {
        const struct rule *rule = &limit->meter.rule;
        if (!limit->history) {
            const usec settled = meter_idle_at(&limit->meter);
            /* What is still held may yet be written off, and count for a span from then. */
            const usec written_off = MAX(settled, held_until) + rule_span(rule) + 2 * rule->margin;
            idle = MAX(idle, ledger->holdings.count > 0 ? written_off : settled);
        }
    }
    LIST_EACH (waiter, ledger->waiters) {
        idle = MAX(idle, waiter->wake_at + LEDGER_GRACE);
    }
    LIST_EACH (origin, ledger->origins) {
        const usec origin_idle = origin_idle_at(origin);
        idle = MAX(idle, origin_idle);
    }
    return idle;
}
