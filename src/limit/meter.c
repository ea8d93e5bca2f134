#include "limit/meter.h"

#include "base/duration.h"

#include <math.h>

/* Buckets count nanoseconds: rounding each interval up to a microsecond costs 2% at 30,000/s. */
#define NS_PER_USEC 1000

/* A log is exact up to this length. Past it, arrivals within one slice of the period merge. */
#define EXACT_ENTRIES 64
#define SLICES_PER_PERIOD 256

/* A bucket that refills sooner than this would stand empty while its arrivals were being dated. */
#define SHALLOW_BUCKET (100 * USEC_MS)

static bool keeps_log(const struct rule *rule) {
    return rule->algorithm != ALGORITHM_BUCKET;
}

static bool keeps_bucket(const struct rule *rule) {
    return !keeps_log(rule) && rule_span(rule) >= SHALLOW_BUCKET;
}

static bool spaces_starts(const struct rule *rule) {
    return keeps_log(rule) ? rule->burst < rule->count : !keeps_bucket(rule);
}

static int64_t earn_ns(const struct rule *rule, usec period, amount quantity) {
    const double ns = ceil((double)quantity * (double)period * NS_PER_USEC / (double)rule->count);
    return (int64_t)CLAMP(ns, 0, (double)DURATION_MAX * NS_PER_USEC);
}

static int64_t refill_ns(const struct rule *rule, amount quantity) {
    return earn_ns(rule, rule->period, quantity);
}

/* Spread over the gaps, the margin does not show as one long gap in each period. */
static int64_t spacing_ns(const struct rule *rule, amount quantity) {
    return earn_ns(rule, rule->period + (keeps_log(rule) ? rule->margin : 0), quantity);
}

static usec from_ns(int64_t ns) {
    return (ns + NS_PER_USEC - 1) / NS_PER_USEC;
}

/* When an arrival stops counting. The server's fixed periods may turn a margin late. */
static usec expiry(const struct rule *rule, usec arrival) {
    const usec latest = arrival + rule->margin;
    if (rule->algorithm == ALGORITHM_FIXED) {
        return (latest / rule->period + 1) * rule->period + rule->margin;
    }
    return latest + rule->period;
}

void meter_clear(struct meter *meter) {
    LIST_CLEAR(meter->log);
}

void meter_advance(struct meter *meter, usec now) {
    uint32_t old = 0;
    while (old < meter->log.count && expiry(&meter->rule, meter->log.items[old].at) <= now) {
        meter->logged -= meter->log.items[old++].quantity;
    }
    if (old > 0) {
        LIST_REMOVE(meter->log, 0, old);
    }
}

static usec log_ready_at(const struct meter *meter, amount wanted, usec now) {
    const struct rule *rule = &meter->rule;
    const amount excess = meter->logged + wanted - rule->count;
    if (excess <= 0) {
        return now;
    }
    amount freed = 0;
    LIST_EACH (spend, meter->log) {
        freed += spend->quantity;
        if (freed >= excess) {
            return expiry(rule, spend->at);
        }
    }
    const amount further = excess - freed - 1;
    return expiry(rule, now) + rule_time_for(rule, further - further % rule->count);
}

static usec bucket_ready_at(const struct meter *meter, amount wanted, usec now) {
    const struct rule *rule = &meter->rule;
    if (wanted > rule->burst) {
        return MAX(from_ns(meter->full_ns), now + rule_span(rule)) +
               rule_time_for(rule, wanted - rule->burst);
    }
    const usec ready = from_ns(meter->full_ns - refill_ns(rule, rule->burst - wanted));
    /* The margin delays the refill, but not what is left of a full bucket. */
    return ready <= meter->opened_at + 1 ? now : ready;
}

static usec spacing_ready_at(const struct meter *meter, amount reserved, amount cost, usec now) {
    const struct rule *rule = &meter->rule;
    const amount room = MAX(rule->burst - cost, 0);
    return from_ns(MAX(meter->spaced_ns, now * NS_PER_USEC) + spacing_ns(rule, reserved) -
                   spacing_ns(rule, room));
}

usec meter_ready_at(const struct meter *meter, amount open, amount reserved, amount cost,
                    usec now) {
    usec ready = now;
    if (keeps_log(&meter->rule)) {
        ready = log_ready_at(meter, open + reserved + cost, now);
    } else if (keeps_bucket(&meter->rule)) {
        ready = bucket_ready_at(meter, open + reserved + cost, now);
    }
    if (spaces_starts(&meter->rule)) {
        const usec spaced = spacing_ready_at(meter, reserved, cost, now);
        ready = MAX(ready, spaced);
    }
    return MAX(ready, now);
}

bool meter_estimates(const struct meter *meter, amount wanted) {
    const struct rule *rule = &meter->rule;
    return (keeps_log(rule) || keeps_bucket(rule)) && wanted > rule_capacity(rule);
}

void meter_start(struct meter *meter, amount cost, usec at) {
    if (spaces_starts(&meter->rule)) {
        /* `at` was rounded up to a microsecond, which is not idle time. */
        const int64_t start_ns = (at - 1) * NS_PER_USEC + 1;
        meter->spaced_ns = MAX(meter->spaced_ns, start_ns) + spacing_ns(&meter->rule, cost);
    }
}

/* Merging takes the later time, which errs toward waiting. */
static bool merge(const struct rule *rule, struct spend *into, amount cost, usec at) {
    const usec slice = MAX(rule->period / SLICES_PER_PERIOD, 1);
    if (into->at / slice != at / slice ||
        (rule->algorithm == ALGORITHM_FIXED && expiry(rule, into->at) != expiry(rule, at))) {
        return false;
    }
    into->at = MAX(into->at, at);
    into->quantity += cost;
    return true;
}

static void log_add(struct meter *meter, amount cost, usec at) {
    uint32_t place = meter->log.count;
    while (place > 0 && meter->log.items[place - 1].at > at) {
        place--;
    }
    meter->logged += cost;
    if (meter->log.count >= EXACT_ENTRIES &&
        ((place < meter->log.count && merge(&meter->rule, &meter->log.items[place], cost, at)) ||
         (place > 0 && merge(&meter->rule, &meter->log.items[place - 1], cost, at)))) {
        return;
    }
    *LIST_INSERT(meter->log, place) = (struct spend){.at = at, .quantity = cost};
}

void meter_settle(struct meter *meter, amount cost, usec at) {
    const struct rule *rule = &meter->rule;
    if (cost <= 0) {
        return;
    }
    if (keeps_log(rule)) {
        log_add(meter, cost, at);
    } else if (keeps_bucket(rule)) {
        const int64_t latest_ns = (at + rule->margin) * NS_PER_USEC;
        if (meter->full_ns <= at * NS_PER_USEC) {
            meter->opened_at = at + rule->margin;
        }
        const int64_t limit_ns = latest_ns + DURATION_MAX * NS_PER_USEC;
        meter->full_ns = MIN(MAX(meter->full_ns, latest_ns) + refill_ns(rule, cost), limit_ns);
    }
}

void meter_refund(struct meter *meter, amount quantity, usec at) {
    const struct rule *rule = &meter->rule;
    if (keeps_bucket(rule)) {
        meter->full_ns -= refill_ns(rule, quantity);
    }
    LIST_EACH (spend, meter->log) {
        if (spend->at >= at) {
            /* An entry further off than a merge can move it is another's: this one has expired. */
            if (spend->at - at <= rule->period / SLICES_PER_PERIOD) {
                const amount returned = MIN(quantity, spend->quantity);
                spend->quantity -= returned;
                meter->logged -= returned;
            }
            return;
        }
    }
}

void meter_cover(struct meter *meter, const struct meter *other) {
    struct meter own = *meter;
    *meter = (struct meter){.rule = own.rule,
                            .opened_at = own.opened_at,
                            .full_ns = MAX(own.full_ns, other->full_ns),
                            .spaced_ns = MAX(own.spaced_ns, other->spaced_ns)};
    /* As the entries of both logs expire in turn, the greater of what is left must count. */
    const struct meter *const logs[] = {&own, other};
    amount left[] = {own.logged, other->logged};
    uint32_t next[] = {0, 0};
    while (next[0] < own.log.count || next[1] < other->log.count) {
        const bool second =
            next[0] == own.log.count || (next[1] < other->log.count &&
                                         other->log.items[next[1]].at < own.log.items[next[0]].at);
        const struct spend *spend = &logs[second]->log.items[next[second]++];
        const amount before = MAX(left[0], left[1]);
        left[second] -= spend->quantity;
        meter_settle(meter, before - MAX(left[0], left[1]), spend->at);
    }
    meter_clear(&own);
}

void meter_inherit(struct meter *meter, const struct meter *source) {
    const struct rule *rule = &meter->rule;
    LIST_EACH (spend, source->log) {
        meter_settle(meter, spend->quantity, spend->at);
        meter_start(meter, spend->quantity, spend->at);
        /* What was spent under a looser rule empties this one's bucket, but is not a debt. */
        const int64_t latest_ns = (spend->at + rule->margin) * NS_PER_USEC;
        meter->full_ns = MIN(meter->full_ns, latest_ns + refill_ns(rule, rule->burst));
        meter->spaced_ns = MIN(meter->spaced_ns, latest_ns + spacing_ns(rule, rule->burst));
    }
}

amount meter_used(const struct meter *meter, usec now) {
    const struct rule *rule = &meter->rule;
    if (keeps_log(rule)) {
        return meter->logged;
    }
    /* The margin delays the refill; it spends nothing. */
    const usec owed = meter_idle_at(meter) - now - (keeps_bucket(rule) ? rule->margin : 0);
    const double used = (double)MAX(owed - 1, 0) * (double)rule->count / (double)rule->period;
    return (amount)MIN(used, (double)AMOUNT_MAX);
}

usec meter_idle_at(const struct meter *meter) {
    const usec refilled = from_ns(MAX(meter->full_ns, meter->spaced_ns));
    if (meter->log.count == 0) {
        return refilled;
    }
    return MAX(refilled, expiry(&meter->rule, meter->log.items[meter->log.count - 1].at));
}
