#include "store/backend/sqlite_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#define APPLICATION_ID 0x524c5354 /* "RLST" */
#define FORMAT_VERSION 1
#define LOG_MAGIC 0x377f0682 /* The last bit may also be 1. */

/* A checkpoint costs two fsyncs, but whoever opens the file first must read the whole log. */
#define LOG_PAGES_WHILE_OPEN 2000
#define LOG_PAGES_WHEN_CLOSED 128

/* No machine is back from a power cut sooner, so what binds for less is not worth a flush. */
#define RESTART_TIME (10 * USEC_SECOND)

/* How many more expired rows a swap may delete than it has cells. */
#define SWEEP_EXTRA 16

enum statement {
    BEGIN,
    COMMIT,
    ROLLBACK,
    READ,
    WRITE,
    SWEEP,
    LIST,
    STATEMENT_COUNT
};

static const char *const statement_sql[STATEMENT_COUNT] = {
    [BEGIN] = "BEGIN",
    [COMMIT] = "COMMIT",
    [ROLLBACK] = "ROLLBACK",
    [READ] = "SELECT value FROM cells WHERE name = ?1 AND expires > ?2",
    [WRITE] = ("INSERT INTO cells VALUES (?1, ?2, ?3) "
               "ON CONFLICT (name) DO UPDATE SET expires = ?2, value = ?3"),
    [SWEEP] = ("DELETE FROM cells "
               "WHERE rowid IN (SELECT rowid FROM cells WHERE expires <= ?1 LIMIT ?2)"),
    [LIST] = "SELECT name FROM cells WHERE expires > ?1",
};

struct sqlite_file {
    char *path;
    sqlite3 *db;
    sqlite3_stmt *statements[STATEMENT_COUNT];
    int log_pages; /* As of our last commit; 0 if the file is best left as it is. */
};

static bool fail_damaged(const char *path, const char *cause, GError **error) {
    return error_set(error, ERROR_STATE,
                     "%s is damaged or is not ratelim's state (%s); delete it to start afresh",
                     path, cause);
}

static bool fail_locked(const char *path, GError **error) {
    return error_set(error, ERROR_STORE, "%s is locked by another process", path);
}

static bool fail_to_create(const char *path, GError **error) {
    return error_set(error, ERROR_WRITE, "cannot create %s: %s", path, g_strerror(errno));
}

/* Report the last call on `db`. */
static bool fail(sqlite3 *db, const char *path, GError **error) {
    switch (sqlite3_errcode(db)) {
    case SQLITE_BUSY:
    case SQLITE_PROTOCOL:
        return fail_locked(path, error);
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
    case SQLITE_ERROR:
        return fail_damaged(path, sqlite3_errmsg(db), error);
    default:
        return error_set(error, ERROR_WRITE, "cannot use %s: %s", path, sqlite3_errmsg(db));
    }
}

static bool write_schema(const char *path, GError **error) {
    g_autofree char *sql = g_strdup_printf(
        "PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY;"
        "PRAGMA application_id = %d; PRAGMA user_version = %d;"
        "CREATE TABLE cells (name TEXT PRIMARY KEY, expires INTEGER NOT NULL, value BLOB NOT NULL);"
        "CREATE INDEX cells_by_expiry ON cells (expires);"
        "PRAGMA journal_mode = WAL",
        APPLICATION_ID, FORMAT_VERSION);
    sqlite3 *db = NULL;
    const bool ok = (sqlite3_open_v2(path, &db, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK &&
                     sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK) ||
                    fail(db, path, error);
    sqlite3_close(db);
    return ok;
}

/* The file appears whole or not at all, so an empty or partial one can only be damage. */
static bool create(const char *path, GError **error) {
    /* The log of a deleted file would be replayed into the new one. */
    static const char *const leftovers[] = {"-wal", "-shm"};
    for (size_t i = 0; i < G_N_ELEMENTS(leftovers); i++) {
        g_autofree char *leftover = g_strconcat(path, leftovers[i], NULL);
        unlink(leftover);
    }

    /* SQLite gives the log the mode of the file. */
    g_autofree char *draft = g_strconcat(path, ".new", NULL);
    const int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd < 0) {
        return fail_to_create(path, error);
    }
    const bool ok = write_schema(draft, error) && (fsync(fd) == 0 || fail_to_create(path, error));
    close(fd);
    return ok && (rename(draft, path) == 0 || fail_to_create(path, error));
}

static bool create_if_absent(const char *folder, const char *path, GError **error) {
    if (access(path, F_OK) == 0) {
        return true;
    }
    const int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0) {
        return fail_to_create(path, error);
    }
    bool ok;
    if (flock(lock, LOCK_EX | LOCK_NB) == 0) {
        ok = access(path, F_OK) == 0 || create(path, error);
    } else {
        ok = errno == EWOULDBLOCK ? fail_locked(path, error) : fail_to_create(path, error);
    }
    close(lock);
    return ok;
}

/* SQLite takes a log that starts with anything else for an empty one, and so forgets its writes. */
static bool check_log(const char *path, GError **error) {
    g_autofree char *log = g_strconcat(path, "-wal", NULL);
    const int fd = open(log, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        return true;
    }
    uint32_t start = 0;
    /* Zeros are what a power cut leaves of a log that never reached the disk. */
    const bool ok = read(fd, &start, sizeof(start)) <= 0 || start == 0 ||
                    (GUINT32_FROM_BE(start) & ~1U) == LOG_MAGIC;
    close(fd);
    return ok || fail_damaged(path, "its log is unreadable", error);
}

static bool read_pragma(struct sqlite_file *file, const char *sql, int *value, GError **error) {
    sqlite3_stmt *query = NULL;
    const bool ok = (sqlite3_prepare_v2(file->db, sql, -1, &query, NULL) == SQLITE_OK &&
                     sqlite3_step(query) == SQLITE_ROW) ||
                    fail(file->db, file->path, error);
    *value = ok ? sqlite3_column_int(query, 0) : 0;
    sqlite3_finalize(query);
    return ok;
}

static bool check_format(struct sqlite_file *file, GError **error) {
    int application = 0;
    int version = 0;
    if (!read_pragma(file, "PRAGMA application_id", &application, error) ||
        !read_pragma(file, "PRAGMA user_version", &version, error)) {
        return false;
    }
    if (application != APPLICATION_ID) {
        return fail_damaged(file->path, "wrong application id", error);
    }
    if (version != FORMAT_VERSION) {
        return error_set(error, ERROR_STATE,
                         "%s has format %d, and this ratelim reads format %d; upgrade ratelim",
                         file->path, version, FORMAT_VERSION);
    }
    return true;
}

/* SQLite's own checkpoint lets others write on, so that under load the log never starts over. */
static int on_commit(void *data, sqlite3 *db, const char *name, int log_pages) {
    struct sqlite_file *file = data;
    file->log_pages = log_pages;
    if (log_pages >= LOG_PAGES_WHILE_OPEN) {
        sqlite3_wal_checkpoint_v2(db, name, SQLITE_CHECKPOINT_RESTART, NULL, NULL);
    }
    return SQLITE_OK;
}

static bool prepare(struct sqlite_file *file, GError **error) {
    if (sqlite3_exec(file->db, "PRAGMA synchronous = NORMAL", NULL, NULL, NULL) != SQLITE_OK) {
        return fail(file->db, file->path, error);
    }
    for (size_t i = 0; i < STATEMENT_COUNT; i++) {
        if (sqlite3_prepare_v2(file->db, statement_sql[i], -1, &file->statements[i], NULL) !=
            SQLITE_OK) {
            return fail(file->db, file->path, error);
        }
    }
    sqlite3_wal_hook(file->db, on_commit, file);
    return true;
}

struct sqlite_file *sqlite_file_open(const char *folder, GError **error) {
    struct sqlite_file *file = g_new0(struct sqlite_file, 1);
    file->path = g_build_filename(folder, "state.db", NULL);
    if (create_if_absent(folder, file->path, error) && check_log(file->path, error) &&
        (sqlite3_open_v2(file->path, &file->db, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK ||
         fail(file->db, file->path, error)) &&
        check_format(file, error) && prepare(file, error)) {
        return file;
    }
    sqlite_file_close(file);
    return NULL;
}

void sqlite_file_close(struct sqlite_file *file) {
    for (size_t i = 0; i < STATEMENT_COUNT; i++) {
        sqlite3_finalize(file->statements[i]);
    }
    if (file->db) {
        const bool keep_log = file->log_pages < LOG_PAGES_WHEN_CLOSED || sqlite_file_is_gone(file);
        sqlite3_db_config(file->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, keep_log, NULL);
        sqlite3_close(file->db);
    }
    g_free(file->path);
    g_free(file);
}

bool sqlite_file_is_gone(struct sqlite_file *file) {
    int moved = 0;
    sqlite3_file_control(file->db, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    return moved;
}

/* Make `statement` ready for its next use, and report how this one went. */
static bool finish(struct sqlite_file *file, sqlite3_stmt *statement, GError **error) {
    if (sqlite3_reset(statement) == SQLITE_OK) {
        return true;
    }
    file->log_pages = 0;
    return fail(file->db, file->path, error);
}

static bool run(struct sqlite_file *file, enum statement which, GError **error) {
    sqlite3_step(file->statements[which]);
    return finish(file, file->statements[which], error);
}

static bool is_same_version(GBytes *seen, const void *value, size_t size) {
    const size_t stamp_size = MIN(size, CELL_STAMP_SIZE);
    return seen && MIN(g_bytes_get_size(seen), CELL_STAMP_SIZE) == stamp_size &&
           (stamp_size == 0 || memcmp(g_bytes_get_data(seen, NULL), value, stamp_size) == 0);
}

static bool check_cell(struct sqlite_file *file, struct swap *swap, struct cell *cell,
                       GError **error) {
    sqlite3_stmt *query = file->statements[READ];
    sqlite3_bind_text(query, 1, cell->name, -1, SQLITE_STATIC);
    sqlite3_bind_int64(query, 2, swap->time);
    const int found = sqlite3_step(query);
    if (found == SQLITE_ROW) {
        const void *value = sqlite3_column_blob(query, 0);
        const size_t size = (size_t)sqlite3_column_bytes(query, 0);
        if (!is_same_version(cell->seen, value, size)) {
            g_bytes_unref(cell->seen);
            cell->seen = g_bytes_new(value, size);
            swap->committed = false;
        }
    } else if (found == SQLITE_DONE && cell->seen) {
        g_clear_pointer(&cell->seen, g_bytes_unref);
        swap->committed = false;
    }
    return finish(file, query, error);
}

static bool write_cell(struct sqlite_file *file, const struct cell *cell, usec now,
                       GError **error) {
    gsize size = 0;
    const void *value = g_bytes_get_data(cell->next, &size);
    sqlite3_stmt *insert = file->statements[WRITE];
    sqlite3_bind_text(insert, 1, cell->name, -1, SQLITE_STATIC);
    sqlite3_bind_int64(insert, 2, now + cell->keep_for);
    sqlite3_bind_blob64(insert, 3, size > 0 ? value : "", size, SQLITE_STATIC);
    return run(file, WRITE, error);
}

/* Each write clears away more expired rows than it can add. */
static bool sweep(struct sqlite_file *file, const struct swap *swap, GError **error) {
    sqlite3_bind_int64(file->statements[SWEEP], 1, swap->time);
    sqlite3_bind_int64(file->statements[SWEEP], 2, (int64_t)swap->cell_count + SWEEP_EXTRA);
    return run(file, SWEEP, error);
}

/* The first write takes the lock, and SQLite refuses it if anyone committed since the checks. */
static bool check_and_write(struct sqlite_file *file, struct swap *swap, GError **error) {
    for (size_t i = 0; i < swap->cell_count; i++) {
        if (!check_cell(file, swap, swap->cells[i], error)) {
            return false;
        }
    }
    bool wrote = false;
    for (size_t i = 0; swap->committed && i < swap->cell_count; i++) {
        if (swap->cells[i]->next) {
            if (!write_cell(file, swap->cells[i], swap->time, error)) {
                return false;
            }
            wrote = true;
        }
    }
    return !wrote || sweep(file, swap, error);
}

static bool outlasts_restart(const struct swap *swap) {
    for (size_t i = 0; swap->committed && i < swap->cell_count; i++) {
        if (swap->cells[i]->next && swap->cells[i]->binds_for > RESTART_TIME) {
            return true;
        }
    }
    return false;
}

/* Under `synchronous = FULL`, all other processes would wait for the disk too. */
static bool flush(struct sqlite_file *file, GError **error) {
    sqlite3_file *log = NULL;
    sqlite3_file_control(file->db, "main", SQLITE_FCNTL_JOURNAL_POINTER, (void *)&log);
    /* Without a log, as when another program has changed the mode, the commit has flushed. */
    return !log->pMethods || log->pMethods->xSync(log, SQLITE_SYNC_NORMAL) == SQLITE_OK ||
           error_set(error, ERROR_WRITE, "cannot write to %s: %s", file->path, g_strerror(errno));
}

bool sqlite_file_swap(struct sqlite_file *file, struct swap *swap, GError **error) {
    swap->time = usec_unix();
    swap->committed = true;
    if (run(file, BEGIN, error) && check_and_write(file, swap, error) && run(file, COMMIT, error)) {
        return !outlasts_restart(swap) || flush(file, error);
    }
    swap->committed = false;
    run(file, ROLLBACK, NULL);
    return false;
}

bool sqlite_file_list(struct sqlite_file *file, GPtrArray *names, GError **error) {
    sqlite3_stmt *query = file->statements[LIST];
    sqlite3_bind_int64(query, 1, usec_unix());
    while (sqlite3_step(query) == SQLITE_ROW) {
        g_ptr_array_add(names, g_strdup((const char *)sqlite3_column_text(query, 0)));
    }
    return finish(file, query, error);
}
