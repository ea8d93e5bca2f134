/*
 * What outlives a power cut. A commit is not flushed, so it may reach the disk before the output
 * that it vouches for. The first commit after a flush therefore leaves a mark: which boot this is,
 * and how long SQLite's log was at that flush. The next flush, outputs first, removes the mark.
 * Whoever finds the mark of another boot cuts the log back, as the power cut itself might have.
 *
 * While a run lasts, the file alone is out of date. It says so itself, in `needs_log`, and the
 * first commit in the log takes that back. So a copy that lacks the log does not pass for whole.
 */
#include "output/journal/database.h"

#include <errno.h>

#define FLUSH_INTERVAL USEC_SECOND
#define LOG_PAGES_MAX 4000

/* From SQLite's file format. */
#define LOG_HEADER_SIZE 32
#define LOG_PAGE_HEADER_SIZE 24

static sqlite3_file *log_of(const struct journal *journal) {
    sqlite3_file *log = NULL;
    sqlite3_file_control(journal->db, "main", SQLITE_FCNTL_JOURNAL_POINTER, (void *)&log);
    return log;
}

static int sync_log(const struct journal *journal) {
    sqlite3_file *log = log_of(journal);
    errno = 0;
    return log->pMethods->xSync(log, SQLITE_SYNC_NORMAL);
}

/* Undo every commit since the last flush. The connection is then good only for closing. */
static void cut_log(struct journal *journal) {
    sqlite3_file *log = log_of(journal);
    const int64_t kept =
        LOG_HEADER_SIZE + journal->flushed_pages * (LOG_PAGE_HEADER_SIZE + journal->page_size);
    sqlite3_int64 size = 0;
    journal->is_marked = true;
    if (log->pMethods->xFileSize(log, &size) != SQLITE_OK || size > kept) {
        database_succeeded(journal, log->pMethods->xTruncate(log, kept));
        database_succeeded(journal, sync_log(journal));
    }
}

/* Only while there is no mark, since this cannot be undone. The next commit starts the log over. */
static bool fold_log(struct journal *journal) {
    errno = 0;
    journal->log_pages = journal->flushed_pages = 0;
    return database_succeeded(
        journal,
        sqlite3_wal_checkpoint_v2(journal->db, NULL, SQLITE_CHECKPOINT_RESTART, NULL, NULL));
}

static bool commit_needs_log(struct journal *journal, bool needs_log) {
    sqlite3_stmt *query = database_query(journal, QUERY_SET_NEEDS_LOG, NULL);
    sqlite3_bind_int(query, 1, needs_log);
    database_change(journal, query);
    journal->needs_log = needs_log;
    return database_commit(journal);
}

static void start_log_over(struct journal *journal) {
    if (commit_needs_log(journal, true) && fold_log(journal) && commit_needs_log(journal, false) &&
        database_succeeded(journal, sync_log(journal))) {
        journal->flushed_pages = journal->log_pages;
        journal->has_own_log = true;
    }
}

/* This also takes the place of SQLite's own checkpoints. */
static int on_commit(void *data, sqlite3 *db G_GNUC_UNUSED, const char *name G_GNUC_UNUSED,
                     int log_pages) {
    ((struct journal *)data)->log_pages = log_pages;
    return SQLITE_OK;
}

void flush_prepare(struct journal *journal) {
    sqlite3_wal_hook(journal->db, on_commit, journal);
    if (!journal->is_marked && !journal->error) {
        fold_log(journal);
    }
}

bool flush_undo_other_boot(struct journal *journal) {
    sqlite3_stmt *query = database_query(journal, QUERY_FIND_MARK, NULL);
    if (!database_step(journal, query)) {
        return false;
    }
    const char *boot = (const char *)sqlite3_column_text(query, 0);
    const bool is_of_this_boot = journal->boot && g_strcmp0(boot, journal->boot) == 0;
    journal->flushed_pages = MAX(sqlite3_column_int(query, 1), 0);
    sqlite3_reset(query);
    if (!is_of_this_boot) {
        cut_log(journal);
    }
    return !is_of_this_boot;
}

void journal_rely_on_file(struct journal *journal, const char *path) {
    dirty_add(journal->dirty, path);
}

bool journal_rely_on_earlier_files(struct journal *journal, const char *folder) {
    if (journal->is_marked) {
        dirty_add_below(journal->dirty, folder);
    }
    return !journal->is_past_undoing;
}

void journal_rely_on_stream(struct journal *journal, int fd, const char *name) {
    dirty_set_stream(journal->dirty, fd, name);
}

bool journal_flush(struct journal *journal, GError **error) {
    if (journal->error || !(journal->is_changed || journal->is_marked)) {
        return database_check(journal, error);
    }
    /* A second try could report success for bytes that the kernel has dropped. */
    if (!dirty_flush(journal->dirty, &journal->error)) {
        cut_log(journal);
        return database_check(journal, error);
    }
    landing_note_size(journal);
    database_change(journal, database_query(journal, QUERY_UNMARK, NULL));
    if (!database_commit(journal)) {
        return database_check(journal, error);
    }
    if (!database_succeeded(journal, sync_log(journal))) {
        cut_log(journal);
        return database_check(journal, error);
    }
    journal->is_marked = false;
    journal->flushed_pages = journal->log_pages;
    journal->flush_at = usec_now() + FLUSH_INTERVAL;
    if (!journal->has_own_log || journal->log_pages >= LOG_PAGES_MAX) {
        start_log_over(journal);
    }
    return database_check(journal, error);
}

usec journal_flush_at(const struct journal *journal) {
    return journal->is_marked ? journal->flush_at : USEC_NEVER;
}

bool journal_commit(struct journal *journal, GError **error) {
    if (journal->is_changed) {
        landing_note_size(journal);
        if (!journal->is_marked) {
            sqlite3_stmt *query = database_query(journal, QUERY_MARK, NULL);
            sqlite3_bind_text(query, 1, journal->boot, -1, SQLITE_STATIC);
            sqlite3_bind_int64(query, 2, journal->flushed_pages);
            database_change(journal, query);
        }
        journal->is_marked |= database_commit(journal);
    }
    const bool is_due = usec_now() >= journal->flush_at || journal->log_pages >= LOG_PAGES_MAX;
    return is_due ? journal_flush(journal, error) : database_check(journal, error);
}
