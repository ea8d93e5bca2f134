/** The jobs of one key that go to one origin and resource, and how that has been treating them. */
#pragma once

#include "base/heap.h"
#include "limit/news.h"
#include "sched/breaker.h"
#include "sched/entries.h"

/** A wait that a denial, a retry or a breaker has set. */
struct block {
    usec until;    /**< 0 if there is none. */
    bool hopeless; /**< It is longer than the user will wait. */
};

/** All the lanes of one key. */
struct key_queue {
    char *name;          /**< Kept in the key's own allocation. */
    struct heap ready;   /**< Its lanes that have jobs and no block, best first. */
    struct heap blocked; /**< Its lanes with a block, soonest first. */
    struct block block;
    struct entry first; /**< Of the best ready lane: a copy, to compare keys by. */
    struct breaker breaker;
    uint64_t turn; /**< When it was last served, as a count of all turns. */
    uint32_t lanes;
    uint32_t ready_place;
    uint32_t timer_place;
};

struct lane {
    struct key_queue *key;
    const char *origin;   /**< Kept in the lane's own allocation. */
    const char *resource; /**< Likewise. */
    struct heap entries;
    struct block block;
    uint32_t out; /**< Jobs taken from it that have not been released. */
    uint32_t ready_place;
    uint32_t blocked_place;

    uint32_t width;  /**< How many may go unanswered at once; 0 is any number. */
    uint32_t pauses; /**< In a row, with no success between. */
    uint32_t successes;
    uint32_t streak; /**< Successes since `streak_at`. */
    usec streak_at;
    usec widened_at;
    usec refused_at; /**< When the latest refusal came. */
    bool abandoned;  /**< None of its jobs will be started any more. */
};

/** An attempt starts. */
void lane_note_start(struct lane *lane, usec now);

/** A reply came that is no refusal. `informative`: it tells how much quota is left. */
void lane_note_reply(struct lane *lane, bool informative, uint32_t most, usec now);

/** Its replies are slow to come, and that is all that holds it back. */
void lane_note_impatience(struct lane *lane, uint32_t most, usec now);

void lane_note_success(struct lane *lane);

/**
 * An attempt that was sent at `sent_at` was refused. Unless it `counts`, it does not lengthen the
 * pause or bring the lane nearer to giving up. Returns what the ledger needs to know of it.
 */
struct setback lane_note_refusal(struct lane *lane, bool counts, usec sent_at, usec first_backoff,
                                 usec now);

/** Whether so many pauses have brought no success that waiting on is pointless. */
bool lane_is_exhausted(const struct lane *lane);
