/** What one reply, or one answer of a quota endpoint, says about quota, in no vendor's dialect. */
#pragma once

#include "base/cost.h"
#include "base/usec.h"

/** Stands for any number that the service did not give. */
#define ANNOUNCED_NOTHING (-1)

#define ANNOUNCEMENT_QUOTAS_MAX 6
#define ANNOUNCEMENT_NAME_SIZE 40

/** One quota. With a `limit` and a `window` but no `remaining`, it states a rate. */
struct announced {
    char name[ANNOUNCEMENT_NAME_SIZE]; /**< Tells apart the quotas of one reply; may be empty. */
    GQuark unit;
    bool refills; /**< It comes back continuously, and is full after `reset_after`. */
    amount limit; /**< Never 0. */
    amount remaining;
    usec reset_after; /**< Counted from the reply's receipt, and erring late. */
    usec precision;   /**< By how much `reset_after` may err: a second for whole seconds. */
    usec window;
};

/** What a failed reply's headers say of the failure. */
enum announced_hint {
    HINT_NONE,
    HINT_LIMITED, /**< A rate limiter made it. */
    HINT_FINAL,   /**< Repeating the request will not help. */
};

/** A plain value: copy it freely. */
struct announcement {
    char resource[ANNOUNCEMENT_NAME_SIZE]; /**< The bucket that was charged; may be empty. */
    usec retry_after;                      /**< Counted from the reply's receipt. */
    enum announced_hint hint;
    size_t count;
    struct announced quotas[ANNOUNCEMENT_QUOTAS_MAX];
};

/** How much of an announced quota to leave to others: the sum of both. */
struct reserve {
    amount fixed; /**< Of requests. */
    double share; /**< Of the limit, from 0 to 1. */
};
