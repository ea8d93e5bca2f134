#include "limit/origin.h"

#include "base/duration.h"

#include <math.h>
#include <string.h>

/* How long a learned pace or a past window outlives its last use. */
#define MEMORY (10 * USEC_MINUTE)

/* A quota that replies have not mentioned for this long past its reset is gone. */
#define SILENCE (10 * USEC_SECOND)

/* A service that renames its quotas in each reply must not grow the state. */
#define QUOTAS_MAX (2 * ANNOUNCEMENT_QUOTAS_MAX)

#define SEGMENTS_MAX 16

const char *hold_name(enum hold hold) {
    static const char *const names[HOLD_COUNT] = {
        [HOLD_RATE] = "rate",   [HOLD_SLOTS] = "slots",    [HOLD_PROBE] = "probe",
        [HOLD_PACE] = "pace",   [HOLD_QUOTA] = "quota",    [HOLD_PAUSE] = "pause",
        [HOLD_STORE] = "store", [HOLD_BREAKER] = "breaker"};
    return names[hold];
}

bool hold_is_imposed(enum hold hold) {
    return hold == HOLD_PACE || hold == HOLD_QUOTA || hold == HOLD_PAUSE || hold == HOLD_STORE;
}

void readiness_delay(struct readiness *ready, usec at, enum hold hold) {
    if (at > ready->at) {
        ready->at = at;
        ready->hold = hold;
    }
}

void origin_clear(struct origin *origin) {
    g_free(origin->name);
    LIST_CLEAR(origin->quotas);
    LIST_CLEAR(origin->segments);
}

bool origin_has_segment(const struct origin *origin, segment_id segment) {
    LIST_EACH (known, origin->segments) {
        if (*known == segment) {
            return true;
        }
    }
    return false;
}

void origin_note_segment(struct origin *origin, segment_id segment) {
    if (segment == 0 || origin_has_segment(origin, segment)) {
        return;
    }
    if (origin->segments.count >= SEGMENTS_MAX) {
        LIST_REMOVE(origin->segments, 0, 1);
    }
    *LIST_APPEND(origin->segments) = segment;
}

bool origin_is_limited(const struct origin *origin) {
    return origin->quotas.count > 0 || origin->paused_until > origin->heard_at ||
           origin->pace.stage != PACE_FREE || origin->stated_gap > 0 ||
           origin->poll_at > origin->heard_at;
}

static bool is_about(const struct announced *news, const struct quota *quota) {
    return news->remaining != ANNOUNCED_NOTHING && news->unit == quota->unit &&
           strcmp(news->name, quota->name) == 0;
}

static bool mentions(const struct announcement *news, const struct quota *quota) {
    for (size_t i = 0; i < news->count; i++) {
        if (is_about(&news->quotas[i], quota)) {
            return true;
        }
    }
    return false;
}

static struct quota *quota_for(struct origin *origin, const struct announced *news) {
    LIST_EACH (quota, origin->quotas) {
        if (is_about(news, quota)) {
            return quota;
        }
    }
    if (origin->quotas.count >= QUOTAS_MAX) {
        LIST_REMOVE(origin->quotas, 0, 1);
    }
    struct quota *quota = LIST_APPEND(origin->quotas);
    *quota = (struct quota){.unit = news->unit};
    g_strlcpy(quota->name, news->name, sizeof quota->name);
    return quota;
}

static usec stated_gap(const struct announced *news) {
    if (news->unit != UNIT_REQUESTS || news->limit <= 0 || news->window <= 0) {
        return 0;
    }
    return (usec)ceil(1.03 * (double)news->window / cost_units(MAX(news->limit, AMOUNT_ONE)));
}

void origin_learn(struct origin *origin, const struct announcement *news, const struct cost *cost,
                  usec sent_at, usec heard_at) {
    LIST_REMOVE_IF(quota, origin->quotas,
                   !mentions(news, quota) && sent_at > quota->reset_at + SILENCE);
    LIST_EACH (quota, origin->quotas) {
        if (!mentions(news, quota)) {
            quota_spend(quota, cost_get(cost, quota->unit), heard_at);
        }
    }

    usec gap = 0;
    for (size_t i = 0; i < news->count; i++) {
        const struct announced *item = &news->quotas[i];
        if (item->remaining != ANNOUNCED_NOTHING) {
            quota_learn(quota_for(origin, item), item, cost_get(cost, item->unit), sent_at,
                        heard_at);
        } else {
            gap = MAX(gap, stated_gap(item));
        }
    }
    if (news->count > 0) {
        /* A count says more than a rate, and lets what is there start at once. */
        origin->stated_gap = origin->quotas.count > 0 ? 0 : gap;
    }
    origin->heard_at = MAX(origin->heard_at, heard_at);
}

static usec gap_between_starts(const struct origin *origin) {
    const double paced = origin->pace.rate > 0 ? ceil(USEC_SECOND / origin->pace.rate) : 0;
    return (usec)MIN(MAX(paced, (double)origin->stated_gap), (double)DURATION_MAX);
}

struct readiness origin_ready(const struct origin *origin, const struct cost *ahead, int64_t turns,
                              const struct cost *cost, const struct reserve *reserve, usec now) {
    struct readiness ready = {.at = now};
    readiness_delay(&ready, origin->paused_until, HOLD_PAUSE);
    LIST_EACH (quota, origin->quotas) {
        /* A job that states no cost in this unit still spends something. */
        const amount wanted = cost_get(ahead, quota->unit) + MAX(cost_get(cost, quota->unit), 1);
        readiness_delay(&ready, quota_ready_at(quota, wanted, reserve, now), HOLD_QUOTA);
    }
    const usec gap = gap_between_starts(origin);
    if (gap > 0) {
        const usec queued = MIN(turns, DURATION_MAX / gap) * gap;
        readiness_delay(&ready, MAX(origin->next_start, now) + queued, HOLD_PACE);
    }
    return ready;
}

void origin_start(struct origin *origin, const struct cost *flying, const struct reserve *reserve,
                  usec at) {
    LIST_EACH (quota, origin->quotas) {
        quota_start(quota, MAX(cost_get(flying, quota->unit), 1), reserve, at);
    }
    pace_resume(&origin->pace, origin->paused_until);
    origin->next_start = at + gap_between_starts(origin);
}

usec origin_idle_at(const struct origin *origin) {
    usec last =
        MAX(MAX(origin->heard_at, origin->poll_at), MAX(origin->paused_until, origin->next_start));
    LIST_EACH (quota, origin->quotas) {
        last = MAX(last, quota->reset_at);
    }
    const bool learned = origin->pace.stage != PACE_FREE || origin->pace.refused > 0;
    return last + (learned ? MEMORY : SILENCE);
}
