/** The inside of a dispatcher, for the files of this folder. */
#pragma once

#include "app/dispatch/dispatcher.h"
#include "input/backlog.h"
#include "sched/queue.h"
#include "sched/resources.h"

struct dispatcher {
    struct dispatcher_options options;
    struct dispatcher_hooks hooks;
    struct dispatcher_pager pager;
    struct gate *gate;
    struct queue *queue;
    struct backlog *backlog;
    struct resources *resources;
    GRand *random;

    GHashTable *tasks;   /**< By `seq`. */
    struct heap granted; /**< Tasks that wait for the time of their start. */
    GQueue replied;      /**< Running tasks whose replies the gate has yet to be told of. */
    struct heap deadlines;
    struct cost units; /**< Those that jobs have named so far. */

    int64_t unfinished;
    int64_t running;
    int64_t asking;
    int64_t asks;         /**< So far. */
    int64_t last_granted; /**< In the latest batch. */
    int64_t oldest_seq;   /**< No earlier job is unfinished. */
    int64_t newest_seq;
    int64_t queue_high_water;

    struct stall stall;
    usec hopeless_until;     /**< Of the latest denial that is not worth waiting out. */
    enum hold hopeless_hold; /**< Likewise. */
    bool told_crowded[HOLD_COUNT];
    bool progressed; /**< The gate has answered or woken something. */
    bool abandoned;
    bool held;
    bool stopped;
};

/** A job that was taken from the queue, or is back in it after an attempt. Its job is pinned. */
struct task {
    struct dispatcher *dispatcher;
    struct job *job;
    bool parked; /**< It is back in the queue, and `pick` means nothing. */
    struct pick pick;
    struct ticket ticket;
    usec asked_at;
    int64_t ask_number;
    uint32_t granted_place;

    struct retry_record record;
    struct hop *hop;
    struct outcome outcome; /**< Of the latest attempt. */
    bool is_retry;
    bool is_continued; /**< The next request is part of the same attempt. */
    bool has_begun;    /**< Some attempt was not just refused, so its deadline is met. */
    usec started_at;
    usec busy; /**< In attempts before the latest. */

    GList replied_link;        /**< Its `data` is set while the task is in `replied`. */
    struct announcement *news; /**< What that reply announced, or NULL. */
};

/** The task of a job, made if need be. NULL if the job has ended or cannot be read back. */
struct task *task_for(struct dispatcher *dispatcher, int64_t seq);

/** NULL unless the job picks up at a later page. The caller takes it. */
struct hop *task_first_hop(const struct dispatcher *dispatcher, const struct job *job);

/** Pass on the latest outcome as a page. The next one has retries of its own. */
void task_turn_page(struct task *task);

/** The task is back in the queue. It is freed, unless it has attempts to remember. */
void task_park(struct task *task);

/** Give the job its result, and free the task. */
void task_finish(struct task *task, enum job_status status);

/** Finish a job that will not be attempted again, although it has not failed. */
void task_leave_undone(struct task *task);

/** If its deadline has passed and nothing has come of it, finish it and return true. */
bool task_expire(struct task *task, usec now);

/** Where the job's next request goes. */
segment_id task_segment(const struct job *job, const struct hop *hop);
struct lane *task_lane(struct dispatcher *dispatcher, const struct job *job, const struct hop *hop);

/** For the table of tasks, which owns them. */
void task_free(void *data);

void task_tell(const struct dispatcher *dispatcher, struct happening happening);

/** Likewise, with the lane's key, origin and resource filled in. */
void task_tell_of_lane(const struct dispatcher *dispatcher, const struct lane *lane,
                       struct happening happening);

/** None of the lane's jobs will start any more. */
void task_abandon_lane(struct dispatcher *dispatcher, struct lane *lane, const char *why);
