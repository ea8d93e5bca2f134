#include "sched/lane.h"

#define PAUSES_MAX 10
#define LONGEST_BACKOFF (2 * USEC_MINUTE)

/* Each reply frees its own place and adds this many, so the width quadruples in a round trip. */
#define WIDENING 3

/* Replies this slow would leave quota idle if the lane waited for them. */
#define PATIENCE (900 * USEC_MS)

void lane_note_start(struct lane *lane, usec now) {
    if (lane->streak_at == 0) {
        lane->streak_at = lane->widened_at = now;
    }
}

static void widen(struct lane *lane, uint32_t width, uint32_t most, usec now) {
    lane->width = lane->width == 0 || width >= most ? 0 : width;
    lane->widened_at = now;
}

void lane_note_reply(struct lane *lane, bool informative, uint32_t most, usec now) {
    widen(lane, informative ? most : lane->width + WIDENING, most, now);
}

void lane_note_impatience(struct lane *lane, uint32_t most, usec now) {
    if (lane->streak_at > 0 && now - lane->widened_at >= PATIENCE) {
        widen(lane, lane->width * (1 + WIDENING), most, now);
    }
}

void lane_note_success(struct lane *lane) {
    lane->successes++;
    lane->streak++;
    lane->pauses = 0;
}

struct setback lane_note_refusal(struct lane *lane, bool counts, usec sent_at, usec first_backoff,
                                 usec now) {
    /* All that were in flight together are refused together, and that is one pause. */
    if (counts && (sent_at > lane->refused_at || lane->pauses == 0)) {
        lane->pauses++;
    }
    if (lane->pauses > 1) {
        lane->width = 1;
    }
    const usec doubled = first_backoff << (CLAMP(lane->pauses, 1, PAUSES_MAX) - 1);
    const struct setback refusal = {
        .backoff = MAX(MIN(doubled, LONGEST_BACKOFF), first_backoff),
        .streak = lane->streak,
        .streak_at = lane->streak_at > 0 ? lane->streak_at : sent_at,
    };
    lane->refused_at = now;
    lane->streak = 0;
    lane->streak_at = 0;
    return refusal;
}

bool lane_is_exhausted(const struct lane *lane) {
    return lane->pauses >= PAUSES_MAX;
}
