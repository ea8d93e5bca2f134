/** The table of headers that speak of limits. To learn a vendor's dialect, add rows to it. */
#pragma once

#include "base/cost.h"
#include "base/usec.h"

enum dialect_meaning {
    /* Of one quota of a family. A list, or a repeated header, speaks of several in turn. */
    MEANS_LIMIT,
    MEANS_REMAINING,
    MEANS_USED,
    MEANS_USED_OF_LIMIT, /**< "32/40" */
    MEANS_RESET,         /**< In any form that reset_time_parse() takes. */
    MEANS_WINDOW,
    MEANS_WINDOW_MS,

    /* The IETF's structured fields. */
    MEANS_STATE,
    MEANS_POLICY,

    /* Of the whole reply. */
    MEANS_RESOURCE,
    MEANS_RETRY_AFTER,
    MEANS_RETRY_AFTER_MS,
    MEANS_SHOULD_RETRY,
    MEANS_LIMITED, /**< Whatever its value, only a rate limiter's refusal has it. */
    MEANS_AGE,
    MEANS_DATE,
};

/** Headers that describe a quota together, and what the vendor's documentation adds to them. */
struct dialect_family {
    const char *name;
    const char *unit; /**< NULL for requests. */
    bool refills;
    amount rounding; /**< By how much `remaining` may be overstated. */
    usec drain;      /**< Of a leaky bucket that names no reset: the time to regain one unit. */
};

#define DIALECT_TURNS_MAX 2

struct dialect_header {
    const char *name;
    size_t length;
    enum dialect_meaning meaning;
    const struct dialect_family *family; /**< NULL if it speaks of the whole reply. */
    /** Where no reset is named: each listed quota turns at multiples of this on the UTC clock. */
    usec turns[DIALECT_TURNS_MAX];
};

/** The row for a header's name, unterminated and in any case; NULL if it says nothing of limits. */
const struct dialect_header *dialect_find(const char *name, size_t length);
