#include "limit/news.h"

#include <string.h>

/* Even "Retry-After: 0" is not an invitation to spin. */
#define SHORTEST_PAUSE (50 * USEC_MS)

/* Between polls, whatever the source says of its reset. */
#define SHORTEST_POLL_GAP (500 * USEC_MS)

void news_apply_arrival(struct ledger *ledger, const struct arrival *arrival, usec offset) {
    if (!arrival->refund) {
        ledger_settle(ledger, &arrival->cost, arrival->at + offset);
        return;
    }
    LIST_EACH (limit, ledger->limits) {
        const amount quantity = cost_get(&arrival->cost, limit->meter.rule.unit);
        if (quantity > 0) {
            meter_refund(&limit->meter, quantity, arrival->at + offset);
        }
    }
}

static usec next_poll(const struct origin *source, usec interval, usec now) {
    usec next = now + interval;
    LIST_EACH (quota, source->quotas) {
        next = MIN(next, quota->reset_at);
    }
    return MAX(next, now + MIN(interval, SHORTEST_POLL_GAP));
}

/* A source that names no coming reset holds for an interval or, if spent, for a growing while. */
static struct announcement with_reset(struct origin *source, struct announcement news,
                                      usec interval) {
    struct announced *quota = &news.quotas[0];
    const bool is_timeless = quota->reset_after <= 0 && quota->window <= 0;
    const bool is_spent = quota->remaining < AMOUNT_ONE;
    source->poll_gap =
        is_timeless && is_spent ? MIN(MAX(2 * source->poll_gap, USEC_SECOND), interval) : 0;
    if (is_timeless) {
        quota->reset_after = is_spent ? source->poll_gap : interval;
    }
    return news;
}

static void apply_to_source(struct ledger *ledger, const struct reply *reply, usec interval,
                            usec offset) {
    const usec heard_at = reply->heard_at + offset;
    struct origin *source = ledger_find_origin(ledger, scope_of(reply->origin, ""));
    if (reply->kind == REPLY_POLLED) {
        source = ledger_origin(ledger, reply->origin, "");
        const struct announcement news = with_reset(source, reply->news, interval);
        origin_learn(source, &news, &reply->cost, reply->sent_at + offset, heard_at);
        g_strlcpy(source->resource, reply->news.resource, sizeof source->resource);
        source->poll_at = next_poll(source, interval, heard_at);
    } else if (source && reply->kind == REPLY_POLL_FAILED) {
        source->poll_at = next_poll(source, source->quotas.count > 0 ? interval : 0, heard_at);
    } else if (source) {
        LIST_EACH (quota, source->quotas) {
            quota_spend(quota, cost_get(&reply->cost, quota->unit), heard_at);
        }
        if (reply->informed && interval > 0 && source->poll_at > heard_at) {
            const usec next = next_poll(source, interval, heard_at - SHORTEST_POLL_GAP);
            source->poll_at = MAX(source->poll_at, next);
        }
    }
}

/* The quota that this refusal is down to, if the reply shows one as spent. */
static const struct announced *spent_quota(const struct reply *reply) {
    for (size_t i = 0; i < reply->news.count; i++) {
        const struct announced *quota = &reply->news.quotas[i];
        if (quota->remaining != ANNOUNCED_NOTHING &&
            quota->remaining < MAX(cost_get(&reply->cost, quota->unit), AMOUNT_ONE)) {
            return quota;
        }
    }
    return NULL;
}

static usec pause_for(const struct reply *reply, const struct announced *spent, bool paced) {
    const struct setback *refusal = &reply->setback;
    const usec shortest = MIN(SHORTEST_PAUSE, refusal->backoff);
    if (reply->news.retry_after != ANNOUNCED_NOTHING) {
        return MAX(reply->news.retry_after, shortest);
    }
    if (spent && spent->reset_after > 0) {
        return shortest;
    }
    return refusal->mild || paced ? refusal->backoff / 4 : refusal->backoff;
}

static void apply_refusal(struct ledger *ledger, const struct reply *reply, usec offset) {
    const struct announced *spent = spent_quota(reply);
    const bool hinted = reply->news.retry_after != ANNOUNCED_NOTHING;
    struct origin *origin = ledger_origin(ledger, reply->origin, spent ? reply->news.resource : "");
    const usec until = reply->heard_at + offset + pause_for(reply, spent, origin->pace.rate > 0);
    origin->paused_until = MAX(origin->paused_until, until);

    if (spent) {
        /* Retry-After outranks an announced reset. */
        LIST_EACH (quota, origin->quotas) {
            if (hinted && quota->unit == spent->unit && strcmp(quota->name, spent->name) == 0) {
                quota->reset_at = until;
            }
        }
    } else if (!reply->setback.repeated) {
        const struct pace_refusal refusal = {
            .sent_at = reply->sent_at + offset,
            .hinted = hinted,
            .declared = reply->setback.declared,
            .streak = reply->setback.streak,
            .streak_at = reply->setback.streak_at + offset,
        };
        pace_note_refused(&origin->pace, &refusal);
    }
}

void news_apply_reply(struct ledger *ledger, const struct reply *reply, const struct terms *terms,
                      usec offset) {
    if (scope_names_source(reply->origin)) {
        apply_to_source(ledger, reply, terms->poll_interval, offset);
        return;
    }
    const usec sent_at = reply->sent_at + offset;
    const usec heard_at = reply->heard_at + offset;
    const char *resource = reply->news.resource;
    if (strcmp(reply->origin, ORIGIN_ANY) == 0) {
        ledger_spend_unseen(ledger, scope_of(ORIGIN_ANY, ""), &reply->cost, heard_at);
    }

    if (*resource) {
        struct origin *part = ledger_origin(ledger, reply->origin, resource);
        origin_learn(part, &reply->news, &reply->cost, sent_at, heard_at);
        origin_note_segment(part, reply->segment);
    }
    /* That a probe was answered is worth telling other clients; that any other was is not. */
    struct origin *whole = reply->probing || (reply->news.count > 0 && !*resource)
                               ? ledger_origin(ledger, reply->origin, "")
                               : ledger_find_origin(ledger, scope_of(reply->origin, ""));
    if (whole) {
        static const struct announcement silence = {.retry_after = ANNOUNCED_NOTHING};
        origin_learn(whole, *resource ? &silence : &reply->news, &reply->cost, sent_at, heard_at);
        if (reply->kind == REPLY_ACCEPTED) {
            pace_note_accepted(&whole->pace, sent_at);
        }
    }
    if (reply->kind == REPLY_REFUSED) {
        apply_refusal(ledger, reply, offset);
    }
}
