#include "app/watch/outlook.h"

#include "app/figures.h"
#include "base/duration.h"

#include <math.h>
#include <string.h>

/* The pace is that of about this long, or of this many starts if those take longer. */
#define PACE_MEMORY (5 * USEC_SECOND)
#define PACE_STARTS 16

/* A limit that was met this recently is still what holds the run back. */
#define HOLD_MEMORY USEC_SECOND

/* Starts that were granted before a denial may follow it; after this long without one, all wait. */
#define LULL (250 * USEC_MS)

struct outlook {
    struct outlook_options options;
    struct meter *meters; /**< One for each rule, counting this process's starts. */
    usec began;

    int64_t starts;
    struct cost spent;
    int64_t attempts;
    usec busy; /**< In those attempts. */

    struct mark {
        usec time;
        int64_t starts;
    } marks[PACE_STARTS]; /**< A ring of moments at which something started. */
    size_t next_mark;

    enum hold hold;
    usec held_until;
    usec held_at;
    usec started_at;

    struct lesson lesson; /**< The latest. */
    usec learned_at;
    usec quota_span; /**< The longest time to a reset that was announced. */
    bool has_many_quotas;
};

struct outlook *outlook_new(const struct outlook_options *options, usec now) {
    struct outlook *outlook = g_new(struct outlook, 1);
    *outlook = (struct outlook){
        .options = *options, .meters = g_new0(struct meter, options->rule_count), .began = now};
    for (size_t i = 0; i < options->rule_count; i++) {
        outlook->meters[i].rule = options->rules[i];
    }
    for (size_t i = 0; i < PACE_STARTS; i++) {
        outlook->marks[i].time = now;
    }
    return outlook;
}

void outlook_free(struct outlook *outlook) {
    for (size_t i = 0; i < outlook->options.rule_count; i++) {
        meter_clear(&outlook->meters[i]);
    }
    g_free(outlook->meters);
    g_free(outlook);
}

static void note_start(struct outlook *outlook, const struct cost *cost, usec now) {
    const struct mark *last = &outlook->marks[(outlook->next_mark + PACE_STARTS - 1) % PACE_STARTS];
    if (now - last->time >= PACE_MEMORY / PACE_STARTS) {
        outlook->marks[outlook->next_mark] = (struct mark){now, outlook->starts};
        outlook->next_mark = (outlook->next_mark + 1) % PACE_STARTS;
    }
    outlook->starts++;
    outlook->started_at = now;
    cost_add(&outlook->spent, cost, 1);
    for (size_t i = 0; i < outlook->options.rule_count; i++) {
        struct meter *meter = &outlook->meters[i];
        meter_advance(meter, now);
        meter_start(meter, cost_get(cost, meter->rule.unit), now);
        meter_settle(meter, cost_get(cost, meter->rule.unit), now);
    }
}

static void note_hold(struct outlook *outlook, const struct happening *held, usec now) {
    /* Of several keys that wait, the first to go on ends the run's wait. */
    const bool is_first = !outlook->options.is_keyed || outlook->held_until <= now ||
                          now + held->time < outlook->held_until;
    if (is_first) {
        outlook->hold = held->hold;
        outlook->held_until = now + held->time;
    }
    outlook->held_at = now;
}

static bool is_stalled(const struct outlook *outlook, usec now) {
    return outlook->held_at > outlook->started_at ||
           (outlook->held_until > now && now - outlook->started_at > LULL);
}

void outlook_note(struct outlook *outlook, const struct happening *happening, usec now) {
    if (happening->kind == HAPPENING_STARTED) {
        note_start(outlook, &happening->job->cost, now);
    } else if (happening->kind == HAPPENING_ATTEMPTED) {
        outlook->attempts++;
        outlook->busy += happening->outcome->duration;
    } else if (happening->kind == HAPPENING_HELD) {
        note_hold(outlook, happening, now);
    }
}

void outlook_learn(struct outlook *outlook, const struct lesson *lesson, usec now) {
    outlook->has_many_quotas |=
        outlook->learned_at > 0 && (strcmp(lesson->origin, outlook->lesson.origin) != 0 ||
                                    strcmp(lesson->resource, outlook->lesson.resource) != 0);
    outlook->lesson = *lesson;
    outlook->learned_at = now;
    outlook->quota_span = MAX(outlook->quota_span, lesson->quota.reset_at - lesson->quota.time);
}

static usec reset_in(const struct outlook *outlook, usec now) {
    const struct summary *quota = &outlook->lesson.quota;
    return quota->reset_at - quota->time - (now - outlook->learned_at);
}

/* What `jobs` more will spend of `unit`, going by those so far. */
static double need_of(const struct outlook *outlook, GQuark unit, int64_t jobs) {
    return (double)cost_get(&outlook->spent, unit) / (double)MAX(outlook->starts, 1) * (double)jobs;
}

static double wait_for_rule(const struct meter *meter, double need, usec now) {
    const struct rule *rule = &meter->rule;
    const double capacity = (double)rule_capacity(rule);
    const double per_unit = (double)rule->period / (double)rule->count;
    if (rule->algorithm == ALGORITHM_BUCKET) {
        return (need + (double)meter_used(meter, now) - capacity) * per_unit;
    }
    /* What is over whole allowances goes as soon as it can, and each allowance takes a period. */
    const double rounds = MAX(ceil(need / capacity) - 1, 0);
    const amount rest = (amount)CLAMP(need - rounds * capacity, 0, capacity);
    const double first = (double)(meter_ready_at(meter, 0, 0, rest, now) - now);
    const double spaced = rule->burst < rule->count ? (need - (double)rule->burst) * per_unit : 0;
    return MAX(first + rounds * capacity * per_unit, spaced);
}

static double wait_for_quota(const struct outlook *outlook, int64_t jobs, usec now) {
    const struct summary *quota = &outlook->lesson.quota;
    const double lacking = need_of(outlook, quota->unit, jobs) - (double)quota->remaining;
    if (quota->limit == 0 || lacking <= 0) {
        return 0;
    }
    const double rounds = quota->limit > 0 ? ceil(lacking / (double)quota->limit) - 1 : 0;
    return (double)MAX(reset_in(outlook, now), 0) + rounds * (double)outlook->quota_span;
}

/* The longest of the times that each constraint would take alone. */
static usec eta_of(const struct outlook *outlook, int64_t queued, usec now) {
    const struct outlook_options *options = &outlook->options;
    const double latency = (double)outlook->busy / (double)outlook->attempts;
    double wait = (double)queued * latency / (double)options->jobs;
    if (is_stalled(outlook, now) && queued > 0) {
        wait += (double)MAX(outlook->held_until - now, 0);
    }
    for (size_t i = 0; i < options->rule_count && queued > 0; i++) {
        const struct meter *meter = &outlook->meters[i];
        wait = fmax(wait, wait_for_rule(meter, need_of(outlook, meter->rule.unit, queued), now));
    }
    if (options->is_keyed || options->is_shared || outlook->has_many_quotas) {
        wait =
            fmax(wait, (double)queued * (double)(now - outlook->began) / (double)outlook->starts);
    }
    if (!options->is_keyed && !outlook->has_many_quotas) {
        const double pace = outlook->lesson.pace;
        wait = fmax(wait, wait_for_quota(outlook, queued, now));
        wait = fmax(wait, pace > 0 ? (double)queued / pace * (double)USEC_SECOND : 0);
    }
    return wait + latency < (double)DURATION_MAX ? (usec)(wait + latency) : USEC_NEVER;
}

/* An announced quota, or else the declared limit that is nearest to spent. */
static void fill_quota(const struct outlook *outlook, struct progress_view *view, usec now) {
    struct summary tightest = {0};
    if (outlook->lesson.quota.limit != 0 && reset_in(outlook, now) > 0) {
        tightest = outlook->lesson.quota;
    } else if (!outlook->options.is_shared) {
        for (size_t i = 0; i < outlook->options.rule_count; i++) {
            const struct meter *meter = &outlook->meters[i];
            const amount capacity = rule_capacity(&meter->rule);
            const struct summary own = {.unit = meter->rule.unit,
                                        .limit = capacity,
                                        .remaining = MAX(capacity - meter_used(meter, now), 0)};
            struct cost typical = COST_DEFAULT;
            cost_set(&typical, own.unit, (amount)need_of(outlook, own.unit, 1), NULL);
            summary_keep_tighter(&tightest, own, &typical);
        }
    }
    view->has_quota = tightest.limit != 0;
    view->quota_left = tightest.remaining / AMOUNT_ONE * AMOUNT_ONE;
    view->quota_unit = tightest.unit;
}

void outlook_fill(struct outlook *outlook, struct progress_view *view, usec now) {
    const int64_t queued = view->total - view->done - view->running;
    for (size_t i = 0; i < outlook->options.rule_count; i++) {
        meter_advance(&outlook->meters[i], now);
    }
    const struct mark *oldest = &outlook->marks[outlook->next_mark];
    view->pace = (double)(outlook->starts - oldest->starts) * (double)USEC_SECOND /
                 (double)MAX(now - oldest->time, USEC_SECOND);
    fill_quota(outlook, view, now);

    if (queued > 0 && view->running >= outlook->options.jobs) {
        view->holding = "held back by -j";
    } else if (queued > 0 && outlook->hold != HOLD_NONE &&
               (is_stalled(outlook, now) || now < outlook->held_until + HOLD_MEMORY)) {
        view->holding = figures_cause(outlook->hold);
        view->resumes_in = is_stalled(outlook, now) ? MAX(outlook->held_until - now, 0) : 0;
    }
    view->eta = view->total_is_known && outlook->attempts > 0 && outlook->starts > 0
                    ? eta_of(outlook, queued, now)
                    : USEC_NEVER;
}
