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
#include "output/journal/journal.h"
#include "output/log.h"

struct results_options {
    bool json;
    bool keep_order;
    const char *file;   /**< -o; NULL is stdout. */
    const char *method; /**< -X, for results_preview(). Borrowed. */
    /** Borrowed, or NULL. It keeps what cannot be written yet, and `file` is carried on with. */
    struct journal *journal;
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

/** The run goes ahead, so -o is emptied. The first result does that too. */
void results_begin(struct results *results);

/**
 * Call it exactly once per job, in any order. It may move the captures out of the outcome, and it
 * names a job that went wrong, but not one that is not_run, on stderr. What is due is written
 * within about a millisecond.
 *
 * Once the output has failed, with ERROR_PIPE or ERROR_WRITE, every call fails with that error;
 * jobs that went wrong are still named.
 */
bool results_add(struct results *results, const struct result *result, GError **error);

/** The same for a page that is not the job's last. A job's pages come in order, before its result.
 */
bool results_add_page(struct results *results, const struct result *page, GError **error);

/** In place of results_add(), for a job that prints nothing in this run. Fails likewise. */
bool results_skip(struct results *results, const struct job *job, GError **error);

/** Name a job that went wrong on stderr, as results_add() does. */
void results_complain(struct results *results, const struct result *result);

/**
 * Before anything else for the job: print what earlier runs left in the journal for it. NULL, after
 * the last result, stands for all jobs that are no longer in the list.
 */
bool results_replay(struct results *results, const struct job *job, GError **error);

/**
 * Commit the journal, once every result added so far is either written or in it. Does nothing
 * without a journal. After any failure of the output, nothing more is ever committed.
 */
bool results_commit(struct results *results, GError **error);

/** The same, and wait for the disk. Needs a journal. */
bool results_flush(struct results *results, GError **error);

/** Whether output waits in the journal for an earlier job that has no result. */
bool results_are_held(const struct results *results);

/** For --dry-run, in place of results_add(): print what the job would do. Fails likewise. */
bool results_preview(struct results *results, const struct job *job, GError **error);

/**
 * Whether so much waits for the reader that no new job should start. Adding results all the same
 * is safe: they go to disk. What -k holds back for an unfinished job does not count.
 */
bool results_backed_up(struct results *results);

/**
 * After the last result: whether all is written, or never will be. If not, run the loop and ask
 * again at each `on_change`. Results held back for a job that was never added are written too,
 * unless there is a journal to keep them.
 */
bool results_finish(struct results *results);

/**
 * For a forced stop: write what the reader takes within a moment, and drop the rest. A file loses
 * nothing. Results may still be added, and results_finish() is then true at once.
 */
void results_abandon(struct results *results);
