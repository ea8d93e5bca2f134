#include "limit/lesson.h"

struct lesson lesson_of(const struct ledger *ledger, const struct origin *origin,
                        const struct reserve *reserve, usec now) {
    const double stated = origin->stated_gap > 0 ? USEC_SECOND / (double)origin->stated_gap : 0;
    const bool by_refusals = origin->pace.rate > 0 && (stated == 0 || origin->pace.rate < stated);
    struct lesson lesson = {
        .quota.time = now,
        .pace = by_refusals ? origin->pace.rate : stated,
        .pace_is_stated = !by_refusals,
        .paused_for = MAX(origin->paused_until - now, 0),
    };
    g_strlcpy(lesson.origin, origin->name, sizeof lesson.origin);
    g_strlcpy(lesson.resource, origin->resource, sizeof lesson.resource);
    LIST_EACH (quota, origin->quotas) {
        summary_keep_tighter(&lesson.quota, summary_of_quota(ledger, origin, quota, reserve, now),
                             &COST_DEFAULT);
    }
    return lesson;
}
