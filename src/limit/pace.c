#include "limit/pace.h"

#include <glib.h>
#include <math.h>

/* With fewer successes than this in a cycle, its refusal may have nothing to do with pace. */
#define THIN_CYCLE 5

/* Past this, or ten times the pace that was last refused, there is no limit to keep. */
#define UNLIMITED_RATE 50000.0

static double seconds(usec time) {
    return (double)time / USEC_SECOND;
}

/* The share by which the rate grows in one beat. */
static double growth(const struct pace *pace, usec now) {
    static const double steady[PACE_STAGE_COUNT] = {
        [PACE_SEARCHING] = 1.4, [PACE_CLOSING] = 0.06, [PACE_SETTLED] = 0.002};
    const double calm = (double)(now - pace->cycle_at) / (double)pace->beat;
    return steady[pace->stage] + 0.1 * pow(calm / 25, 3);
}

void pace_note_accepted(struct pace *pace, usec sent_at) {
    if (sent_at < pace->cycle_at) {
        return;
    }
    pace->accepted++;
    if (pace->refused > 0) {
        pace->accepted_later += sent_at > pace->refused_at;
    } else if (pace->rate > 0) {
        const double beats = 1 / (pace->rate * seconds(pace->beat));
        pace->rate *= exp(MIN(growth(pace, sent_at) * beats, 0.35));
        if (pace->rate > UNLIMITED_RATE ||
            (pace->stage != PACE_SEARCHING && pace->rate > 10 * pace->cut_rate)) {
            *pace = (struct pace){.cycle_at = sent_at};
        }
    }
}

void pace_note_refused(struct pace *pace, const struct pace_refusal *refusal) {
    if (refusal->sent_at < pace->cycle_at) {
        return;
    }
    if (pace->refused++ > 0) {
        pace->refused_at = MIN(pace->refused_at, refusal->sent_at);
        return;
    }
    pace->refused_at = refusal->sent_at;
    pace->hinted = refusal->hinted;
    pace->declared = refusal->declared;
    /* Nobody counts here until the first refusal. */
    if (pace->stage == PACE_FREE) {
        pace->cycle_at = MIN(refusal->streak_at, refusal->sent_at);
        pace->accepted = refusal->streak;
    }
}

static void begin_pacing(struct pace *pace, double throughput) {
    if (pace->accepted_later >= pace->refused) {
        /* The server took later requests, so it minded these ones and not the pace. */
        return;
    }
    if (pace->declared > 0) {
        pace->stage = PACE_SETTLED;
        pace->rate = pace->declared;
    } else if (pace->accepted == 0 || (pace->stage == PACE_FREE && pace->refused == 1)) {
        pace->stage = PACE_WARNED;
    } else {
        /* A pause of the server's choosing ends its window, which makes the cycle a measure. */
        pace->stage = pace->hinted ? PACE_SETTLED : PACE_SEARCHING;
        pace->rate = 0.95 * throughput;
    }
}

static void slow_down(struct pace *pace, double throughput) {
    const bool at_once = pace->refused_at - pace->cycle_at < pace->beat;
    double rate = pace->rate * (pace->stage == PACE_CLOSING ? 0.85 : 0.9);
    if (pace->stage == PACE_SEARCHING || (at_once && !pace->hinted)) {
        rate = 0.6 * pace->rate;
        pace->stage = PACE_CLOSING;
    } else {
        if (pace->hinted && (at_once || pace->rate > 1.5 * throughput)) {
            rate = MIN(rate, MAX(0.95 * throughput, 0.25 * pace->rate));
        }
        pace->stage = PACE_SETTLED;
    }
    const double lowest = pace->accepted < THIN_CYCLE ? MIN(0.7 * pace->best, pace->rate) : 0;
    pace->rate = MAX(rate, lowest);
}

void pace_resume(struct pace *pace, usec at) {
    if (pace->refused == 0) {
        return;
    }
    const double throughput = (double)pace->accepted / seconds(MAX(at - pace->cycle_at, USEC_MS));
    pace->best = MAX(0.97 * pace->best, throughput);
    pace->beat = MAX(MAX(pace->beat, USEC_SECOND), pace->hinted ? at - pace->refused_at : 0);
    if (pace->rate == 0) {
        begin_pacing(pace, throughput);
    } else if (pace->accepted > 0) {
        /* With none accepted, it was the pause that was too short. */
        slow_down(pace, throughput);
    }
    pace->cut_rate = pace->rate;
    pace->cycle_at = at;
    pace->accepted = pace->refused = pace->accepted_later = 0;
}
