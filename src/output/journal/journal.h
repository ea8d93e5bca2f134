/**
 * What runs of a list have done, in a SQLite file that one process holds at a time.
 *
 * Each commit ties together what is known of jobs, the output that is not yet written, and the
 * length of the output file. A later run cuts the file back to that length, so all three agree.
 * A commit outlives a kill. A power cut takes the journal back to its last flush.
 *
 *   database  the file, its lock and its tables     held      output that is not yet written
 *   journal   jobs and their pages                  landing   the output file
 *   identity  what a job is known by                tally     how often each was met
 *   flush     commits, and what a power cut leaves  dirty     output that is not yet on disk
 *
 * The first failure is kept: later calls do nothing, and journal_commit() reports it.
 */
#pragma once

#include "job/outcome.h"
#include "output/printout.h"

/** These numbers are stored. */
enum journal_state {
    JOURNAL_PENDING = 0, /**< Nothing is known, or only some of its pages are done. */
    JOURNAL_STARTED = 1, /**< It is not safe to repeat, and no end was recorded. */
    JOURNAL_DONE = 2,
    JOURNAL_FAILED = 3,   /**< And it may have had an effect. */
    JOURNAL_HARMLESS = 4, /**< It failed or expired, and can be tried again. */
    JOURNAL_UNKNOWN = 5,
    JOURNAL_INVALID = 6,
    JOURNAL_DEAD_END = 7, /**< Its pages were written, but the last led nowhere. */
};

/** Twins have one digest but different credentials. */
enum journal_likeness {
    JOURNAL_DISTINCT,
    JOURNAL_TWIN,     /**< Of a job read earlier in this run. */
    JOURNAL_OLD_TWIN, /**< An earlier run met twins with its digest, and may have done either. */
};

struct journal_entry {
    enum journal_state state;
    enum failure_class failure;
    bool printed;  /**< A failure that left something in the output. */
    bool was_done; /**< Before this entry, which is then of a refresh. */
    usec time;     /**< Unix time. */
    int64_t pages;
    int64_t saved;
    const char *next_page;
    const char *conditions;         /**< Header lines, parted by newlines. */
    bool is_of_killed_run;          /**< When read: no run has come to its end since. */
    enum journal_likeness likeness; /**< When read. */
};

struct journal;

/**
 * Open or create it. With `held_elsewhere`, another process has it. Otherwise ERROR_USAGE is a file
 * that is no journal or of a newer format, and is left untouched; and ERROR_WRITE is the rest.
 */
struct journal *journal_open(const char *path, bool *held_elsewhere, GError **error);

/** What was not committed is lost. */
void journal_close(struct journal *journal);

/**
 * For each job in input order, once it has its digest: set its occurrence, and say what earlier
 * runs recorded. The entry's strings last until the journal is next used.
 */
bool journal_find(struct journal *journal, struct job *job, struct journal_entry *out,
                  GError **error);
void journal_record(struct journal *journal, const struct job *job,
                    const struct journal_entry *entry);

/** From the next run on, every job with this one's digest is a JOURNAL_OLD_TWIN. */
void journal_add_twin(struct journal *journal, const struct job *job);

/** Whether some job of an earlier run has yet to be found in this one. */
bool journal_expects_more(const struct journal *journal);

/** The hashes of the pages that a job has been led to, by which a loop shows. */
void journal_add_page(struct journal *journal, const struct job *job, int64_t hash);
void journal_list_pages(struct journal *journal, const struct job *job, GHashTable *hashes);
void journal_forget_pages(struct journal *journal, const struct job *job);

/** Keep a copy of the job's printout and give that its receipt, unless it has one or is empty. */
void journal_hold(struct journal *journal, const struct job *job, struct printout *printout);

/** The next printout that an earlier run kept for the job, or for any job if NULL; else NULL. */
struct printout *journal_take_held(struct journal *journal, const struct job *job);

/** It has been written. */
void journal_release(struct journal *journal, struct receipt receipt);

/**
 * Open a regular file to append to, less what a killed run wrote after its last commit. A new
 * journal empties it. The caller closes it, after the last commit. -1 on failure.
 */
int journal_open_output(struct journal *journal, const char *path, GError **error);

/** This file was just written or named, and has to be on disk before what is recorded next. */
void journal_rely_on_file(struct journal *journal, const char *path);

/**
 * Before the first flush: likewise for what a killed run saved last, somewhere below `folder`.
 * False if the machine has restarted since, and the journal could not go back to its last flush.
 */
bool journal_rely_on_earlier_files(struct journal *journal, const char *folder);

/** Likewise for all that is ever written to the results' regular file. `fd` is borrowed. */
void journal_rely_on_stream(struct journal *journal, int fd, const char *name);

/**
 * The output file must hold whole results only. Flushes too, if that is due. Fails with
 * ERROR_WRITE.
 */
bool journal_commit(struct journal *journal, GError **error);

/** Commit, and wait for the disk. A flush that fails undoes all commits since the one before. */
bool journal_flush(struct journal *journal, GError **error);

/** When to commit again, so that all gets flushed; USEC_NEVER if all is. */
usec journal_flush_at(const struct journal *journal);

/** After the last commit: record that this run was not killed. */
bool journal_finish(struct journal *journal, GError **error);
