#include "output/journal/tally.h"

#include <sqlite3.h>

struct tally {
    sqlite3 *db;
    sqlite3_stmt *add;
    sqlite3_stmt *count_again;
    sqlite3_stmt *find;
};

struct tally *tally_new(void) {
    struct tally *tally = g_new0(struct tally, 1);
    /* No file is made until the cache is full, so these fail only for want of memory. */
    sqlite3_open_v2("", &tally->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    sqlite3_exec(tally->db,
                 "PRAGMA journal_mode = OFF; PRAGMA cache_size = -4000; BEGIN;"
                 "CREATE TABLE met(hash INTEGER PRIMARY KEY, times INT)",
                 NULL, NULL, NULL);
    sqlite3_prepare_v2(tally->db, "INSERT OR IGNORE INTO met VALUES(?, ?)", -1, &tally->add, NULL);
    sqlite3_prepare_v2(tally->db, "UPDATE met SET times = times + 1 WHERE hash = ? RETURNING times",
                       -1, &tally->count_again, NULL);
    sqlite3_prepare_v2(tally->db, "SELECT times FROM met WHERE hash = ?", -1, &tally->find, NULL);
    return tally;
}

void tally_free(struct tally *tally) {
    sqlite3_finalize(tally->add);
    sqlite3_finalize(tally->count_again);
    sqlite3_finalize(tally->find);
    sqlite3_close(tally->db);
    g_free(tally);
}

static int step(sqlite3_stmt *query, int64_t hash) {
    sqlite3_reset(query);
    sqlite3_bind_int64(query, 1, hash);
    return sqlite3_step(query);
}

/* A new hash gets `value`; for an old one, `again` gives the answer. */
static int64_t meet(struct tally *tally, int64_t hash, int64_t value, sqlite3_stmt *again,
                    GError **error) {
    sqlite3_reset(tally->add);
    sqlite3_bind_int64(tally->add, 2, value);
    if (step(tally->add, hash) == SQLITE_DONE) {
        if (sqlite3_changes(tally->db) > 0) {
            return value;
        }
        if (step(again, hash) == SQLITE_ROW) {
            return sqlite3_column_int64(again, 0);
        }
    }
    error_set(error, ERROR_WRITE, "cannot write a temporary file: %s (see TMPDIR)",
              sqlite3_errmsg(tally->db));
    return 0;
}

int64_t tally_add(struct tally *tally, int64_t hash, GError **error) {
    return meet(tally, hash, 1, tally->count_again, error);
}

int64_t tally_keep_first(struct tally *tally, int64_t hash, int64_t value, GError **error) {
    return meet(tally, hash, value, tally->find, error);
}
