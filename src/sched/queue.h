/**
 * Which waiting job goes next: the highest priority that no block holds back, with equal keys
 * taking turns and each key's jobs in input order. It reads no clock.
 *
 *   entries   job numbers in order     lane      one key's jobs for one origin and resource
 *   retry     what follows an attempt  breaker   holding a key that keeps failing
 *   resources which lane a URL is in
 */
#pragma once

#include "limit/step.h"
#include "sched/entries.h"
#include "sched/lane.h"

/** A job that was taken from its lane. The lane lasts until the pick is given back or released. */
struct pick {
    struct lane *lane;
    struct entry entry;
    uint64_t turn; /**< That of its key before. */
};

struct queue;

struct queue *queue_new(void);
void queue_free(struct queue *queue);

/** Find a lane, or make it with this `width`. Unless used, it may be gone after the next call. */
struct lane *queue_lane(struct queue *queue, const char *key, const char *origin,
                        const char *resource, uint32_t width);

void queue_add(struct queue *queue, struct lane *lane, double priority, int64_t seq);

/** Lift the blocks that have run out, and bring back the deferred jobs that are due. */
void queue_advance(struct queue *queue, usec now);

/** When queue_advance() will next have something to do, or USEC_NEVER. */
usec queue_next_change(const struct queue *queue);

size_t queue_deferred(const struct queue *queue);

bool queue_has_ready(const struct queue *queue);

/** False if no job is ready. */
bool queue_take(struct queue *queue, struct pick *pick);

/** The job did not get its start. Give several back in the reverse of the order they were taken. */
void queue_give_back(struct queue *queue, const struct pick *pick);

/** Queue the job again, in `lane`: in its old place, or `last` among those of its priority. */
void queue_again(struct queue *queue, const struct pick *pick, struct lane *lane, bool last);

/** Queue the job again in its old place, but not before `until`. */
void queue_defer(struct queue *queue, const struct pick *pick, usec until);

/** The job has left the queue for good. */
void queue_release(const struct pick *pick);

/** Hold back the lane, its key or everything. This replaces any earlier block of the same. */
void queue_block(struct queue *queue, struct lane *lane, enum reach reach, struct block block);

/** Lift the blocks on one key and its lanes; with NULL, every block. */
void queue_wake(struct queue *queue, const char *key);
void queue_wake_total(struct queue *queue);

/** Whether a block holds back jobs that are yet to be read too, if those are `keyed` or not. */
bool queue_blocks_newcomers(const struct queue *queue, bool keyed);

/** Whether jobs wait, and each is behind a hopeless block. */
bool queue_is_hopeless(const struct queue *queue);

/** How many lanes with jobs, or with something worth remembering, there are. */
size_t queue_lane_count(const struct queue *queue);
