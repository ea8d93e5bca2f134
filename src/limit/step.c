#include "limit/step.h"

#include "base/duration.h"
#include "limit/answers.h"
#include "limit/recovery.h"

#include <string.h>

/* How long a run that neither holds nor waits keeps its limit in force for the others. */
#define CLAIM_TIME (10 * USEC_SECOND)

/* How long the others leave a poll to the client that took it on. */
#define POLL_LEASE (20 * USEC_SECOND)

/* How many other waiters one step considers waking. Each of them wakes further ones. */
#define RING_DEPTH 8

/* A source that has never answered must not hold up the runs that come after this one. */
static void abandon_poll(struct report *report) {
    struct origin *source = ledger_find_origin(report->ledger, scope_of(report->terms->source, ""));
    if (source && source->quotas.count == 0) {
        source->poll_at = 0;
    }
}

struct step {
    uint64_t client;
    const struct step_clock *clock;
    usec now;
    GArray *rings;
};

/* A client cannot outlive its own private ledger. */
static usec lease_end(const struct step *step) {
    return step->now + (step->rings ? LEDGER_LEASE : DURATION_MAX);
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

static bool has_poll(const struct report *report) {
    LIST_EACH (reply, report->replies) {
        if (reply->kind == REPLY_POLLED) {
            return true;
        }
    }
    return false;
}

static bool is_early(const struct step *step, const struct report *report,
                     const struct waiter *waiter) {
    const struct timing *timing = &step->clock->timing;
    const struct prospect prospect =
        prospect_of(report->ledger, waiter, &report->terms->reserve, timing);
    const bool is_due = prospect.grantable || (prospect.ahead == 0 && !prospect.ready.estimate);
    /* Within its lead it is on time anyway, and a ring would only cost a round trip. */
    return is_due && MAX(prospect.wake_at, step->now) + timing->lead / 2 < waiter->wake_at;
}

/* A waiter sleeps until its own estimate, so it has to be told when things went faster. */
static void ring_waiters(const struct step *step, struct report *report) {
    int others = 0;
    LIST_EACH (waiter, report->ledger->waiters) {
        const bool own = waiter->client == step->client;
        if (waiter->wake_at <= step->now) {
            continue;
        }
        /* A poll may also show that waiting is pointless, which its waiters should hear at once. */
        const bool is_polled = scope_is_source(waiter->scope) && has_poll(report);
        if (!is_polled && ((!own && others++ >= RING_DEPTH) || !is_early(step, report, waiter))) {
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

void step_run(const struct batch *batch, const struct step_clock *clock, GArray *rings) {
    struct step step = {
        .client = batch->client, .clock = clock, .now = clock->timing.now, .rings = rings};
    for (guint i = 0; i < batch->reports->len; i++) {
        apply_report(&step, batch->reports->pdata[i]);
    }
    answers_give(batch, clock, lease_end(&step));
    for (guint i = 0; i < batch->reports->len; i++) {
        conclude(&step, batch->reports->pdata[i]);
    }
}
