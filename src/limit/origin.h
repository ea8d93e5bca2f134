/** What has been learned about one origin, or one resource of it. Times are the store's. */
#pragma once

#include "base/list.h"
#include "limit/pace.h"
#include "limit/quota.h"
#include "limit/scope.h"

/** Why something has to wait. */
enum hold {
    HOLD_NONE,
    HOLD_RATE,  /**< A declared limit. */
    HOLD_SLOTS, /**< --slots. */
    HOLD_PROBE, /**< Too little is known yet: replies or a poll are awaited. */
    HOLD_PACE,  /**< A learned pace. */
    HOLD_QUOTA, /**< An announced quota is spent. */
    HOLD_PAUSE, /**< A refusal. */
    HOLD_STORE, /**< The store is down, or only just back. */
    HOLD_BREAKER,
    HOLD_COUNT,
};

/** The name that statistics use, such as "rate". */
const char *hold_name(enum hold hold);

/** Whether a server or a store imposes it, and not the user's own options. */
bool hold_is_imposed(enum hold hold);

struct readiness {
    usec at;
    enum hold hold;
    bool estimate; /**< It hangs on news yet to come, so nothing can be granted for `at`. */
};

/** Make it no earlier than `at`. */
void readiness_delay(struct readiness *ready, usec at, enum hold hold);

struct origin {
    scope_id scope;
    char *name;
    char resource[ANNOUNCEMENT_NAME_SIZE];
    LIST(struct quota) quotas;
    LIST(segment_id) segments; /**< The latest few whose replies named this resource. */
    usec paused_until;
    usec heard_at;
    struct pace pace;
    usec stated_gap; /**< Between starts, where the service announces a rate and no count. */
    usec next_start; /**< By the pace or the stated gap. */
    usec poll_gap;   /**< For a source that is spent and names no reset: the latest wait. */
    usec poll_at;    /**< For a source: when someone should next ask it. */
};

void origin_clear(struct origin *origin);

/** Take in a reply's quotas. Those that it leaves out are charged `cost`. */
void origin_learn(struct origin *origin, const struct announcement *news, const struct cost *cost,
                  usec sent_at, usec heard_at);

void origin_note_segment(struct origin *origin, segment_id segment);
bool origin_has_segment(const struct origin *origin, segment_id segment);

/** Whether anything is known but that the origin answers. */
bool origin_is_limited(const struct origin *origin);

/** When `cost` may start, with `ahead` in flight or reserved, and `turns` starts reserved. */
struct readiness origin_ready(const struct origin *origin, const struct cost *ahead, int64_t turns,
                              const struct cost *cost, const struct reserve *reserve, usec now);

/** Note a grant that starts at `at`, which brings what is in flight to `flying`. */
void origin_start(struct origin *origin, const struct cost *flying, const struct reserve *reserve,
                  usec at);

/** When none of this is worth keeping any more. */
usec origin_idle_at(const struct origin *origin);
