/**
 * Each job's result, written whole and once, without ever waiting for a slow reader.
 *
 * A result goes through format to a printout, through holdback if it must wait, and into a sink.
 *
 *   format    what results look like            escape    text in JSON, terminals and shells
 *   printout  the bytes of one result           holdback  printouts that wait their turn
 *   part      large output, slice by slice      scanner   checks and compacts JSON of any size
 *   sink      a queue in front of one file      outlet    a write that does not block
 *   streams   one sink for each file            log       messages
 *   stats     counters, with histogram and busiest
 */
#pragma once

#include "job/outcome.h"
#include "output/log.h"

struct results_options {
    bool json;
    bool keep_order;
    const char *file;   /**< -o, emptied at once; NULL is stdout. */
    const char *method; /**< -X, for results_preview(). Borrowed. */
};

/**
 * Called from the loop when results_backed_up() has turned false, when results_finish() may have
 * turned true, and once with the `error` (borrowed) that ended the output.
 */
typedef void results_change_fn(const GError *error, void *data);

struct results;

/** NULL with ERROR_WRITE if the file cannot be opened. */
struct results *results_new(struct streams *streams, struct log *log,
                            const struct results_options *options, results_change_fn *on_change,
                            void *data, GError **error);
void results_free(struct results *results);

/**
 * Call it exactly once per job, in any order. It may move the captures out of the outcome, and it
 * names a job that went wrong, but not one that is not_run, on stderr. What is due is written
 * within about a millisecond.
 *
 * Once the output has failed, with ERROR_PIPE or ERROR_WRITE, every call fails with that error;
 * jobs that went wrong are still named.
 */
bool results_add(struct results *results, const struct result *result, GError **error);

/** For --dry-run, in place of results_add(): print what the job would do. Fails likewise. */
bool results_preview(struct results *results, const struct job *job, GError **error);

/**
 * Whether so much waits for the reader that no new job should start. Adding results all the same
 * is safe: they go to disk. What -k holds back for an unfinished job does not count.
 */
bool results_backed_up(struct results *results);

/**
 * After the last result: whether all is written, or never will be. If not, run the loop and ask
 * again at each `on_change`. Results held back for a job that was never added are written too.
 */
bool results_finish(struct results *results);

/**
 * For a forced stop: write what the reader takes within a moment, and drop the rest. A file loses
 * nothing. Results may still be added, and results_finish() is then true at once.
 */
void results_abandon(struct results *results);
