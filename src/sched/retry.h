/** What becomes of a job after an attempt. */
#pragma once

#include "job/outcome.h"
#include "sched/lane.h"

struct retry_options {
    int64_t retries;
    usec delay; /**< Before the first. */
};

/** A job's attempts so far. All zeros is none. */
struct retry_record {
    int attempts;
    int retries;
    int refusals;
    uint32_t successes; /**< Those of its lane when it was last refused. */
};

enum retry_action {
    RETRY_FINISH,  /**< The outcome is the job's result. */
    RETRY_REQUEUE, /**< It was throttled: it goes behind its peers, and uses no retry. */
    RETRY_LATER,   /**< After `delay`. */
    RETRY_ABANDON, /**< Neither it nor any other job of its lane can be done for now. */
};

struct retry_decision {
    enum retry_action action;
    usec delay;
};

/** The verdict, with a bare 503 settled: a refusal if other jobs get through, else an outage. */
enum verdict retry_settle_verdict(enum verdict verdict, const struct retry_record *record,
                                  const struct lane *lane);

/** Takes a settled verdict, which the lane has been told of. `jitter` is from 0 to 1. */
struct retry_decision retry_decide(struct retry_record *record, const struct retry_options *options,
                                   enum verdict verdict, const struct lane *lane, double jitter);
