/**
 * Bytes to jobs: the lists named on the command line, read on demand and never blocking.
 *
 * A `reader` cuts a file or pipe into lines. A `list` finds out their kind (`detect`, `layout`) and
 * makes a `record` of each line or row (`lines`, `table`, `totals`). The `maker` turns a record
 * into a job, by its own `job_fields` and by the options (`request_parts`, `terms`). Jobs wait in
 * the `backlog`.
 */
#pragma once

#include "job/job.h"

#include <sys/stat.h>

struct event_base;

enum input_format {
    INPUT_AUTO,
    INPUT_URLS,
    INPUT_COMMANDS,
    INPUT_LINES,
    INPUT_JSONL,
    INPUT_CSV,
    INPUT_TSV,
};

enum input_first_row {
    INPUT_FIRST_ROW_UNSAID,
    INPUT_FIRST_ROW_HEADER,
    INPUT_FIRST_ROW_DATA,
};

/** As the user typed them. Lists end in NULL; zero means not given. They must outlive the input. */
struct input_options {
    const char *const *files; /**< None, or "-", is stdin. */
    enum input_format format;
    bool nul_separated; /**< -0 */
    const char *encoding;
    enum input_first_row first_row;

    const char *url;
    const char *const *command; /**< What follows `--`. */
    const char *data;           /**< A template, or @FILE. */
    const char *data_json;      /**< Likewise. */
    const char *const *headers; /**< One template for each header line. */

    const char *key;
    bool per_host;
    const char *priority;
    const char *const *costs; /**< Each "[UNIT=]TEMPLATE". */
    usec deadline;            /**< Counted from when a job is read. */
    int64_t shard;            /**< From 1 to `shards`. */
    int64_t shards;

    const char *save;
    bool keeps_records; /**< Give jobs their `record` and `shape`. */

    /** Told of each row that is passed over as a row of totals. It may be NULL. */
    void (*on_totals)(void *data, const char *source, int64_t line);
    void *totals_data;
};

/** What a file needs, besides the records of a list, to be read as that list was. */
struct input_shape {
    enum input_format format;
    char separator; /**< Of a table; otherwise NUL. */
    char *header;   /**< Of a table, or NULL. */
};

enum input_status {
    INPUT_JOB,
    INPUT_WAIT, /**< Nothing is at hand; `on_readable` is called, once, when that may change. */
    INPUT_END,
    INPUT_ERROR, /**< The rest cannot be read, and INPUT_END follows. */
};

struct input;

/**
 * Compile the templates and check the files: of a regular file, also its kind and its header.
 * Fails with ERROR_USAGE. What is wrong with the start of a pipe comes later, as INPUT_ERROR.
 */
struct input *input_new(struct event_base *base, const struct input_options *options,
                        void (*on_readable)(void *data), void *data, GError **error);
void input_free(struct input *input);

/**
 * On INPUT_JOB the caller owns `*job`; a bad line is a JOB_INVALID job. On INPUT_ERROR, `error` is
 * an ERROR_USAGE that names the file.
 */
enum input_status input_next(struct input *input, struct job **job, GError **error);

/** Whether every input was read to its end. False after an error, or a list that is a script. */
bool input_is_complete(const struct input *input);

/**
 * If what would be read next is a pipe or the like, go on to the file after it and return true.
 * `line` is then the line at which its last job starts, or 0.
 */
bool input_pass_pipe(struct input *input, const char **name, int64_t *line);

/**
 * Whether jobs may carry priorities, keys or deadlines. It can turn true as a pipe shows its kind,
 * so ask again after reading; asking is cheap.
 */
bool input_wants_read_ahead(const struct input *input);

/** Whether `file` is a regular file that is read as input: a list, stdin or a body's @FILE. */
bool input_reads_file(const struct input *input, const struct stat *file);

/** The -H lines that are the same for every job, ending in NULL. Jobs do not repeat them. */
const char *const *input_common_headers(const struct input *input);

/** The origin of every job, if --url spells it out; otherwise NULL. */
const char *input_fixed_origin(const struct input *input);
