/** How one attempt ended, and the one result that a job ends in. */
#pragma once

#include "job/capture.h"
#include "job/job.h"

/** What the classifier makes of an attempt. */
enum verdict {
    VERDICT_SUCCESS,
    VERDICT_REDIRECT,   /**< Answered with another place to ask. */
    VERDICT_THROTTLED,  /**< Not done: slow down. Repeating is safe. */
    VERDICT_OVERLOADED, /**< A bare 503 to a job that is safe to repeat: a refusal or an outage. */
    VERDICT_UNSENT,     /**< Never reached the server, so repeating is safe. */
    VERDICT_TRANSIENT,  /**< Failed, may pass, and is safe to repeat. */
    VERDICT_PERMANENT,  /**< Failed, and is not to be repeated. */
    VERDICT_UNKNOWN,    /**< Sent, unanswered, and not safe to repeat. */
    VERDICT_CUT_OFF,    /**< Refused in a way that waiting cannot cure, such as a billing stop. */
};

enum failure_class {
    FAILURE_NONE,
    FAILURE_RATE_LIMIT,
    FAILURE_AUTH,
    FAILURE_CLIENT,
    FAILURE_SERVER,
    FAILURE_NETWORK,
    FAILURE_TIMEOUT,
    FAILURE_EXIT,
    FAILURE_INPUT,
    FAILURE_DEADLINE,
    FAILURE_CLASS_COUNT,
};

/** All zeros is an empty outcome. Move one by copying the struct and zeroing the source. */
struct outcome {
    enum verdict verdict;
    enum failure_class failure;
    char *message; /**< The cause, in one line, unless it succeeded. Not yet redacted. */
    usec duration;
    int http_status;    /**< 0 without a reply. */
    char *content_type; /**< Of the reply, or NULL. */
    bool is_partial;    /**< `out` is only the start of the reply's body. */
    bool exited;        /**< A command ran, and ended with `exit_code`. */
    int exit_code;      /**< 128+N after signal N, as in a shell. */
    struct capture out; /**< The reply's body, or the command's stdout. */
    struct capture err; /**< The command's stderr. */
};

enum job_status {
    STATUS_OK,
    STATUS_FAILED,
    STATUS_INVALID,
    STATUS_EXPIRED,
    STATUS_UNKNOWN,
    STATUS_NOT_RUN,
    STATUS_COUNT,
};

struct result {
    const struct job *job;
    enum job_status status;
    int attempts;
    usec waited;             /**< From being read to its last start, less earlier attempts. */
    struct outcome *outcome; /**< Of the last attempt; with none, just `failure` and `message`. */
    int64_t page;            /**< That this is about, from 1; 0 unless pages are followed. */
};

/** Record a failure, replacing any earlier one. */
void outcome_fail(struct outcome *outcome, enum failure_class failure, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/** Release what the outcome owns, leaving it empty. */
void outcome_clear(struct outcome *outcome);

/** The names that results and stats use. */
const char *outcome_failure_name(enum failure_class failure);
const char *outcome_status_name(enum job_status status);
