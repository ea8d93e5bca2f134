#include "limit/quota.h"

#include "base/duration.h"

#include <math.h>

/* How long a probe may stay unanswered before another is sent. */
#define PROBE_PATIENCE (2 * USEC_SECOND)

/* When to look again at a spent quota that came with no time at all. */
#define GUESSED_RESET USEC_SECOND

static amount level(const struct quota *quota, usec now) {
    if (quota->refill == 0) {
        return quota->remaining;
    }
    const double refilled = quota->refill * (double)MAX(now - quota->seen_at, 0);
    return (amount)MIN((double)quota->remaining + refilled, (double)quota->limit);
}

static usec reset_time(const struct announced *news, usec heard_at) {
    if (news->reset_after != ANNOUNCED_NOTHING) {
        return heard_at + news->reset_after;
    }
    return heard_at + (news->window > 0 ? news->window : GUESSED_RESET);
}

/* `remaining` is rounded down, so up to one unit of the shortfall is not real. */
static double refill_rate(const struct announced *news) {
    const amount shortfall = news->limit - news->remaining - AMOUNT_ONE;
    if (!news->refills || news->reset_after <= 0 || shortfall <= 0) {
        return 0;
    }
    return (double)shortfall / (double)news->reset_after;
}

static void adopt(struct quota *quota, const struct announced *news, usec heard_at) {
    quota->limit = news->limit;
    quota->remaining = news->remaining;
    quota->refill = refill_rate(news);
    quota->seen_at = heard_at;
}

/* Replies overtake each other, so within a window the lowest count is the latest. */
static void narrow(struct quota *quota, const struct announced *news, usec heard_at) {
    const usec reset_at = reset_time(news, heard_at);
    const bool lower = news->remaining <= level(quota, heard_at);
    if (lower) {
        adopt(quota, news, heard_at);
    }
    const bool exact = news->reset_after != ANNOUNCED_NOTHING && !news->refills;
    if (lower && (!exact || reset_at > quota->reset_at + news->precision)) {
        quota->reset_at = reset_at;
    } else if (exact && reset_at > quota->reset_at - 2 * news->precision) {
        /* Each reading of one reset errs late, so the earliest is the best. */
        quota->reset_at = MIN(quota->reset_at, reset_at);
    }
}

/*
 * Each request lowers its window's count by one. If that has fallen by less than we have had
 * replies, a window has ended in between, which whole seconds cannot show of a one-second window.
 */
static bool shows_next_window(const struct announced *news, amount cost, amount unexplained) {
    return !news->refills && news->remaining > 0 && cost == AMOUNT_ONE && unexplained < 0;
}

void quota_learn(struct quota *quota, const struct announced *news, amount cost, usec sent_at,
                 usec heard_at) {
    const usec reset_at = reset_time(news, heard_at);
    const bool after_reset = sent_at >= quota->reset_at;
    const bool overlapped = sent_at < quota->heard_at;
    const bool from_last_window = !news->refills && sent_at < quota->began_at &&
                                  reset_at + news->precision < quota->reset_at &&
                                  reset_at <= heard_at + news->precision;
    const amount before = level(quota, heard_at);
    const usec known_reset_at = quota->reset_at;
    bool is_narrowed = false;
    if (after_reset) {
        adopt(quota, news, heard_at);
        quota->reset_at = reset_at;
        quota->began_at = heard_at;
        quota->probe_at = 0;
    } else if (!overlapped && news->remaining > level(quota, heard_at)) {
        adopt(quota, news, heard_at);
        quota->reset_at = reset_at;
    } else if (!from_last_window) {
        narrow(quota, news, heard_at);
        is_narrowed = true;
    }
    const amount unexplained = quota->unexplained + before - level(quota, heard_at) - cost;
    const bool has_turned = is_narrowed && shows_next_window(news, cost, unexplained);
    if (has_turned) {
        quota->reset_at = MAX(known_reset_at, reset_at);
        quota->began_at = heard_at;
    }
    quota->unexplained = after_reset || has_turned || news->refills
                             ? 0
                             : CLAMP(unexplained, -AMOUNT_MAX, AMOUNT_MAX);
    quota->round_trip = CLAMP(heard_at - sent_at, 0, USEC_MINUTE);
    quota->heard_at = MAX(quota->heard_at, heard_at);
}

void quota_spend(struct quota *quota, amount cost, usec heard_at) {
    quota->remaining = MAX(level(quota, heard_at) - cost, -AMOUNT_MAX);
    quota->seen_at = MAX(quota->seen_at, heard_at);
    quota->heard_at = MAX(quota->heard_at, heard_at);
    quota->probe_at = 0;
}

static amount reserved(const struct quota *quota, const struct reserve *reserve) {
    const amount whole = quota->limit > 0 ? quota->limit : 0;
    return (quota->unit == UNIT_REQUESTS ? reserve->fixed : 0) +
           (amount)ceil(reserve->share * (double)whole);
}

bool quota_can_hold(const struct quota *quota, amount wanted, const struct reserve *reserve) {
    return quota->limit <= 0 || wanted + reserved(quota, reserve) <= quota->limit;
}

amount quota_left(const struct quota *quota, const struct reserve *reserve, usec now) {
    return level(quota, now) - reserved(quota, reserve);
}

/*
 * What others who spend this quota will take between our latest news and our next arrival. One
 * burst of theirs would suggest a huge pace, so it is at most a part of what they have taken.
 */
static amount others_will_take(const struct quota *quota, amount in_flight) {
    const amount taken = quota->unexplained - in_flight;
    if (taken <= 0) {
        return 0;
    }
    const double pace = (double)taken / (double)MAX(quota->seen_at - quota->began_at, 1);
    return (amount)MIN(2 * pace * (double)quota->round_trip + AMOUNT_ONE, (double)taken / 4);
}

usec quota_ready_at(const struct quota *quota, amount wanted, const struct reserve *reserve,
                    usec now) {
    const amount others = now < quota->reset_at ? others_will_take(quota, wanted) : 0;
    const amount missing = wanted + others - quota_left(quota, reserve, now);
    if (missing <= 0) {
        return now;
    }
    if (quota->refill > 0 && quota_can_hold(quota, wanted, reserve)) {
        const double wait = ceil((double)(missing + 1) / quota->refill);
        return MAX(now, quota->seen_at) + (usec)MIN(wait, (double)DURATION_MAX);
    }
    return MAX(now, MAX(quota->reset_at, quota->probe_at));
}

void quota_start(struct quota *quota, amount wanted, const struct reserve *reserve, usec at) {
    if (wanted > quota_left(quota, reserve, at)) {
        quota->probe_at = at + PROBE_PATIENCE;
    }
}
