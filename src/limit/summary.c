#include "limit/summary.h"

static amount held(const struct ledger *ledger, scope_id scope, GQuark unit) {
    struct cost cost = {0};
    ledger_held(ledger, scope, &cost);
    return cost_get(&cost, unit);
}

static amount whole_units(amount quantity) {
    return MAX(quantity, 0) / AMOUNT_ONE * AMOUNT_ONE;
}

struct summary summary_of_limit(const struct ledger *ledger, const struct limit *limit, usec now) {
    const struct rule *rule = &limit->meter.rule;
    const amount open = held(ledger, SCOPE_DECLARED, rule->unit);
    const amount left = rule_capacity(rule) - meter_used(&limit->meter, now) - open;
    const usec idle_at = meter_idle_at(&limit->meter);
    return (struct summary){
        .time = now,
        .unit = rule->unit,
        .limit = rule_capacity(rule),
        .remaining = rule->algorithm == ALGORITHM_BUCKET ? whole_units(left) : MAX(left, 0),
        .reset_at = MAX(idle_at, now + (open > 0 ? rule_span(rule) : 0)),
    };
}

struct summary summary_of_quota(const struct ledger *ledger, const struct origin *origin,
                                const struct quota *quota, const struct reserve *reserve,
                                usec now) {
    const amount left = quota_left(quota, reserve, now) - held(ledger, origin->scope, quota->unit);
    return (struct summary){
        .time = now,
        .unit = quota->unit,
        .limit = quota->limit,
        .remaining = whole_units(left),
        .reset_at = MAX(quota->reset_at, now),
    };
}

static double jobs_left(const struct summary *summary, const struct cost *cost) {
    const amount each = cost_get(cost, summary->unit);
    return (double)summary->remaining / (double)(each > 0 ? each : AMOUNT_ONE);
}

void summary_keep_tighter(struct summary *summary, struct summary other, const struct cost *cost) {
    const double gain = jobs_left(summary, cost) - jobs_left(&other, cost);
    if (summary->limit == 0 || gain > 0 || (gain == 0 && other.reset_at > summary->reset_at)) {
        *summary = other;
    }
}

void summary_narrow(struct summary *summary, const struct ledger *ledger,
                    const struct reserve *reserve, const struct cost *cost) {
    const usec now = summary->time;
    LIST_EACH (limit, ledger->limits) {
        if (!limit->history) {
            summary_keep_tighter(summary, summary_of_limit(ledger, limit, now), cost);
        }
    }
    LIST_EACH (origin, ledger->origins) {
        LIST_EACH (quota, origin->quotas) {
            if (quota->reset_at > now) {
                summary_keep_tighter(summary, summary_of_quota(ledger, origin, quota, reserve, now),
                                     cost);
            }
        }
    }
}
