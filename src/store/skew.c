#include "store/skew.h"

/* Two clocks drift apart by less than one part in this many. */
#define DRIFT 5000

/* A contradiction smaller than this is NTP at work, and within any margin. */
#define TOLERANCE (2 * USEC_MS)

/* The first round trip also connects, and one slow one says little about the next. */
#define FIRST_GUESS USEC_MS
#define LONGEST_ROUND_TRIP (250 * USEC_MS)

/* In a crowd that is starting up, the first few are all slow for want of a processor. */
#define ENOUGH_SAMPLES 12

bool skew_observe(struct skew *skew, usec time, usec sent_at, usec heard_at) {
    const usec early = time - heard_at;
    const usec late = time - sent_at;
    const usec taken = MIN(heard_at - sent_at, LONGEST_ROUND_TRIP);
    if (skew->samples == 0) {
        *skew = (struct skew){.samples = 1,
                              .early = early,
                              .late = late,
                              .measured_at = heard_at,
                              .round_trip = MIN(taken, FIRST_GUESS)};
        return true;
    }
    const usec drift = (heard_at - skew->measured_at) / DRIFT + 1;
    skew->early = MAX(skew->early - drift, early);
    skew->late = MIN(skew->late + drift, late);
    skew->measured_at = heard_at;
    skew->samples++;
    skew->round_trip += (taken - skew->round_trip) / 4;
    const usec contradiction = skew->early - skew->late;
    if (contradiction > 0) {
        skew->early = early;
        skew->late = late;
    }
    return contradiction <= TOLERANCE;
}

static usec best_round_trip(const struct skew *skew) {
    return MIN(skew->late - skew->early, LONGEST_ROUND_TRIP);
}

usec skew_distance(const struct skew *skew) {
    return skew->samples < ENOUGH_SAMPLES ? 0 : best_round_trip(skew);
}

usec skew_time_to_yield(const struct skew *skew, usec ago) {
    const usec slowest = CLAMP(skew->slowest, 0, LONGEST_ROUND_TRIP);
    /* It needs one round trip to hear of our last swap, and one for its own. */
    const usec needed = 2 * slowest + slowest / 2;
    return best_round_trip(skew) < slowest / 2 ? needed - CLAMP(ago, 0, needed) : 0;
}

static struct timing timing_for(usec now, usec round_trip) {
    /* Time to lose two races for the swap; then, starts enough to last until the next turn. */
    const usec lead = 3 * round_trip;
    return (struct timing){now, lead, lead + 6 * round_trip + 2 * USEC_MS};
}

struct step_clock skew_clock(const struct skew *skew, usec now) {
    return (struct step_clock){
        .timing = timing_for(now + skew->early, skew->round_trip),
        .early_offset = skew->early,
        .late_offset = skew->late,
    };
}

void skew_keep_pace(const struct skew *skew, struct timing *timing) {
    *timing = timing_for(timing->now, CLAMP(skew->slowest, skew->round_trip, LONGEST_ROUND_TRIP));
}
