/** The inside of a journal, for the files of this folder. */
#pragma once

#include "output/journal/dirty.h"
#include "output/journal/journal.h"

#include <sqlite3.h>

enum query {
    QUERY_BEGIN,
    QUERY_COMMIT,
    QUERY_FIND,
    QUERY_FIND_AT,
    QUERY_RECORD,
    QUERY_ADD_TWIN,
    QUERY_FIND_TWIN,
    QUERY_ADD_PAGE,
    QUERY_LIST_PAGES,
    QUERY_FORGET_PAGES,
    QUERY_ADD_SLICE,
    QUERY_READ_SLICES,
    QUERY_DROP_SLICES,
    QUERY_HOLD,
    QUERY_FIND_HELD,
    QUERY_FIND_ANY_HELD,
    QUERY_CLAIM_HELD,
    QUERY_RELEASE,
    QUERY_FIND_OUTPUT,
    QUERY_SET_OUTPUT,
    QUERY_FORGET_OUTPUT,
    QUERY_MARK,
    QUERY_FIND_MARK,
    QUERY_UNMARK,
    QUERY_SET_NEEDS_LOG,
    QUERY_COUNT,
};

struct journal {
    char *path;
    int lock_fd;
    sqlite3 *db;
    sqlite3_stmt *queries[QUERY_COUNT];
    GError *error;
    bool is_changed; /**< Since the last commit. */

    int64_t run;      /**< This one's number, from 1. */
    int64_t last_end; /**< The number of the last that was not killed. */
    int64_t known;    /**< Jobs of earlier runs. Their rows are numbered from 1. */
    uint8_t *met;     /**< A bit for each row: this run has read its job. */
    int64_t last_met;
    struct tally *others;  /**< The digests read that have no such bit to go by. */
    int64_t found;         /**< How many of the rows have been read. */
    struct tally *secrets; /**< From a digest to the `secrets` of its first job. */
    bool had_twins;
    bool had_held;
    int64_t last_orphan; /**< The latest held printout that was taken for no job. */

    char *output_name; /**< NULL without an output file. */
    int output_fd;
    int64_t output_size;

    char *boot;           /**< Differs after each start of the machine; NULL if unknown. */
    bool is_marked;       /**< The log has commits that are not flushed. */
    bool is_past_undoing; /**< Another boot's were folded into the file, by some other program. */
    bool needs_log;       /**< As the latest commit has it. */
    bool has_own_log;     /**< This run has started the log over. */
    usec flush_at;
    struct dirty *dirty;
    int64_t page_size;
    int64_t log_pages;     /**< At the last commit, */
    int64_t flushed_pages; /**< and at the last flush. */
};

/** Lock, check and open the file at `path`. A failure is left in `error`. */
void database_open(struct journal *journal, bool *held_elsewhere);

/** The log stays beside the file while there are commits to undo. */
void database_close(struct journal *journal);

/** The query, reset. With a `job`, its first two parameters are bound to that. */
sqlite3_stmt *database_query(struct journal *journal, enum query query, const struct job *job);

/** Whether it gave a row. */
bool database_step(struct journal *journal, sqlite3_stmt *query);

/** Run a query that changes something. */
void database_change(struct journal *journal, sqlite3_stmt *query);

/** The next query begins a new transaction. Returns whether nothing has failed. */
bool database_commit(struct journal *journal);

/** After a change: record that this run has come to its end, and flush. */
void database_end_run(struct journal *journal);

/** Keep the failure, if a call to SQLite gave one. Returns whether nothing has failed. */
bool database_succeeded(struct journal *journal, int status);

/** Whether nothing has failed. */
bool database_check(const struct journal *journal, GError **error);

/** Go back to the last flush if the machine has restarted since. If so, reopen the file. */
bool flush_undo_other_boot(struct journal *journal);

/** Before the first transaction. */
void flush_prepare(struct journal *journal);

/** Record the length of the output file, if it has changed. */
void landing_note_size(struct journal *journal);

/** The output file is whole, and the user's to change. */
void landing_let_go(struct journal *journal);
