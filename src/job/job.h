/** One unit of work, as read from the input with every template filled in. */
#pragma once

#include "base/cost.h"
#include "base/usec.h"

enum job_kind {
    JOB_URL,     /**< Fetch `url`. */
    JOB_SHELL,   /**< Run the line `cmd`. */
    JOB_ARGV,    /**< Run `argv`, with no shell. */
    JOB_INVALID, /**< Nothing to run: `problem` says why. */
};

enum job_repeat {
    JOB_REPEAT_UNSAID, /**< Decided by the method and --idempotent. */
    JOB_REPEAT_SAFE,
    JOB_REPEAT_UNSAFE,
};

#define JOB_DIGEST_SIZE 16

/** What a journal knows a job by, and how far earlier runs got with it. */
struct job_history {
    uint8_t digest[JOB_DIGEST_SIZE];
    uint64_t secrets;   /**< A hash of what the digest leaves out, or 0. No journal holds it. */
    int64_t occurrence; /**< Among the run's jobs with this digest, from 1. */
    int64_t pages;      /**< Fetched so far. */
    int64_t printed;    /**< Pages that were printed, but have to be fetched again for --save. */
    int64_t saved;      /**< Bytes of those pages in its unfinished --save file. */
    bool has_file;      /**< Its --save file was there when it was admitted. */
    bool was_done;      /**< In some earlier run, even if a refresh has failed since. */
    bool was_invalid;
};

/**
 * Strings are owned by the job and NULL when absent, unless marked.
 * A new field also needs a row in input/job_pack.c.
 */
struct job {
    int64_t seq;        /**< Place in the run, from 1, with no gaps. */
    const char *source; /**< Interned name of the input, for messages. */
    int64_t line;       /**< Where the job starts in that input. */
    enum job_kind kind;
    enum job_repeat repeat;

    char *url;
    char *origin;       /**< Of `url`, as url_origin() gives it. */
    char *method;       /**< NULL leaves it to -X, and then to whether there is a body. */
    char **headers;     /**< The job's own "Name: value" lines. */
    char **credentials; /**< More such lines, from -H templates: subject to --auth-host. */
    GBytes *body;
    char *cmd;
    char **argv;
    char *curl_url; /**< What a command that opens with curl asks for; it then has an `origin`. */
    char *problem;

    char *id;   /**< JSON text, copied to the result as it is. */
    char *meta; /**< Likewise. */
    char *key;  /**< From --key or --per-host. */
    double priority;
    struct cost cost;
    usec deadline; /**< On the local clock; USEC_NEVER if there is none. */
    usec timeout;  /**< Per attempt; 0 leaves it to --timeout. */
    usec read_at;
    int64_t output_max; /**< Bytes past which an attempt is ended; 0 leaves it to --max-size. */

    char *save;                      /**< The path from --save. */
    char *record;                    /**< For --failed: the line or row as it was read. */
    const struct input_shape *shape; /**< Of the list that `record` is from. Borrowed. */
    struct job_history history;
    char *next_page;   /**< The URL that an earlier run stopped before. */
    char **conditions; /**< Header lines that ask for the body only if it has changed. */
};

#define JOB_DEFAULTS ((struct job){.cost = COST_DEFAULT, .deadline = USEC_NEVER})

/** A job of this kind with the default cost and no deadline. */
struct job *job_new(enum job_kind kind);
void job_free(struct job *job);

/** The method of its first request. `fallback` is -X, or NULL. */
const char *job_method(const struct job *job, const char *fallback);

/** Whether `size` bytes of output are past the job's own `output_max`. */
static inline bool job_has_overflowed(const struct job *job, int64_t size) {
    return job->output_max > 0 && size > job->output_max;
}

/** Make the job invalid. What it has of `url`, `cmd`, `id` and `meta` stays, for the result. */
void job_reject(struct job *job, const char *format, ...) G_GNUC_PRINTF(2, 3);
