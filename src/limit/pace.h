/**
 * An even pace learned from refusals that no announced quota explains.
 *
 * Time falls into cycles: requests are accepted, some are refused, there is a pause. When work
 * resumes, the cycle is judged and the pace set just under what the server took. From there each
 * success raises it: gently at first, and faster the longer no refusal comes. Times are the
 * store's.
 */
#pragma once

#include "base/usec.h"

#include <stdbool.h>

enum pace_stage {
    PACE_FREE,      /**< No pace is kept. */
    PACE_WARNED,    /**< None yet, but there has been a lone refusal. */
    PACE_SEARCHING, /**< Doubling from a guess. */
    PACE_CLOSING,   /**< Near the limit, after overshooting it. */
    PACE_SETTLED,
    PACE_STAGE_COUNT,
};

/** All zeros is no pace. Rates are starts per second. */
struct pace {
    enum pace_stage stage;
    double rate;     /**< 0 in the first two stages. */
    double cut_rate; /**< What the last judgement set `rate` to. */
    double best;     /**< The most that a recent cycle got through. */
    double declared; /**< The user's own limit, or 0. */
    usec beat;       /**< The server's time scale: its longest pause, and at least a second. */

    usec cycle_at;
    int64_t accepted;
    int64_t refused;
    int64_t accepted_later; /**< Accepted although sent after a refused one. */
    usec refused_at;        /**< When the cycle's first refused request was sent. */
    bool hinted;            /**< The server said how long to pause. */
};

/** A refusal, and what its client saw before it. */
struct pace_refusal {
    usec sent_at;
    bool hinted;
    double declared;
    int64_t streak; /**< Requests accepted since `streak_at`. */
    usec streak_at;
};

void pace_note_accepted(struct pace *pace, usec sent_at);
void pace_note_refused(struct pace *pace, const struct pace_refusal *refusal);

/** Work goes on after a pause that ended at `at`. Judges the cycle, if it had a refusal. */
void pace_resume(struct pace *pace, usec at);
