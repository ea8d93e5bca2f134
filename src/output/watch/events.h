/** The stream of events that --events, --on-limit and --metrics are views of, and its JSON. */
#pragma once

#include "job/outcome.h"

enum events_kind {
    EVENTS_QUEUED,
    EVENTS_STARTED,
    EVENTS_COMPLETED,
    EVENTS_FAILED,
    EVENTS_REQUEUED,
    EVENTS_EXPIRED,
    EVENTS_LIMITED,
    EVENTS_QUOTA,
    EVENTS_BREAKER_OPEN,
    EVENTS_BREAKER_HALF_OPEN,
    EVENTS_BREAKER_CLOSED,
    EVENTS_STORE_DOWN,
    EVENTS_STORE_UP,
    EVENTS_ERROR,
    EVENTS_KIND_COUNT,
};

/** A limit that the options declare, if it has a `period`; otherwise one that was learned. */
struct events_quota {
    const char *from;
    GQuark unit;
    amount limit; /**< 0 if nothing is counted; negative if only what remains is known. */

    usec period;
    const char *algorithm;
    bool is_per_key;

    amount remaining;
    usec reset_in;
    double pace; /**< Starts per second, or 0. */
};

/** Everything is borrowed, and what is zero, NULL or empty does not apply. */
struct events_item {
    enum events_kind kind;
    usec time; /**< Unix time. */
    int64_t queued;

    const struct job *job;
    int attempt;
    const char *status;            /**< Of the job's result. */
    const struct outcome *outcome; /**< Of its latest attempt. */

    const char *key; /**< Fit to be shown, as from redact_key(). */
    const char *origin;
    const char *resource;
    const char *reason;
    usec wait;
    const struct events_quota *quota;
    const char *message;
};

/** EVENTS_KIND_COUNT if there is none of this name. */
enum events_kind events_kind_named(const char *name);

/** Append one line of JSON, with credentials redacted. */
void events_format(GString *out, const struct events_item *item);
