#include "sched/retry.h"

#include <math.h>

#define REFUSALS_MAX 10
#define LONGEST_DELAY (5 * USEC_MINUTE)

enum verdict retry_settle_verdict(enum verdict verdict, const struct retry_record *record,
                                  const struct lane *lane) {
    if (verdict != VERDICT_OVERLOADED) {
        return verdict;
    }
    return lane->successes > record->successes ? VERDICT_THROTTLED : VERDICT_TRANSIENT;
}

/* Jitter only lengthens it, by up to a half, so that --retry-delay is a promise. */
static usec backoff(usec first, int doublings, double jitter) {
    const double doubled = MIN(ldexp((double)first, MIN(doublings, 32)), (double)LONGEST_DELAY);
    return (usec)(MAX(doubled, (double)first) * (1 + jitter / 2));
}

struct retry_decision retry_decide(struct retry_record *record, const struct retry_options *options,
                                   enum verdict verdict, const struct lane *lane, double jitter) {
    if (verdict == VERDICT_THROTTLED) {
        record->successes = lane->successes;
        if (lane_is_exhausted(lane)) {
            return (struct retry_decision){.action = RETRY_ABANDON};
        }
        const bool is_singled_out = ++record->refusals >= REFUSALS_MAX && lane->successes > 0;
        return (struct retry_decision){.action = is_singled_out ? RETRY_FINISH : RETRY_REQUEUE};
    }
    if ((verdict == VERDICT_TRANSIENT || verdict == VERDICT_UNSENT) &&
        record->retries < options->retries) {
        return (struct retry_decision){RETRY_LATER,
                                       backoff(options->delay, record->retries++, jitter)};
    }
    return (struct retry_decision){.action = RETRY_FINISH};
}
