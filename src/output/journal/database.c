#include "output/journal/database.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FORMAT 2
#define APPLICATION_ID 1380731466 /* "RLJJ" */

/* Places in the header of every SQLite file. */
#define HEADER_MAGIC "SQLite format 3"
#define HEADER_FORMAT_AT 60
#define HEADER_APPLICATION_AT 68
#define HEADER_SIZE 100

#define ENTRY \
    "digest BLOB, occurrence INT, state INT, failure INT, printed INT, time INT, pages INT, " \
    "saved INT, next_page TEXT, conditions TEXT, run INT"
#define FACTS "state, failure, printed, time, pages, saved, next_page, conditions, run, was_done"
#define OF_JOB " WHERE digest = ?1 AND occurrence = ?2"

/*
 * Digests are random, so a commit to `jobs` would write a page of its index for each job in it. A
 * run therefore appends to `recent`, which is merged in one go and in input order. A held printout
 * is the slices from `id` to `last`; it `is_left` from an earlier run until this one takes it up.
 * `outputs` has the files that a run has open.
 */
static const char schema[] =
    "CREATE TABLE runs(latest INT, last_end INT);"
    "INSERT INTO runs VALUES(0, 0);"
    "CREATE TABLE jobs(id INTEGER PRIMARY KEY, " ENTRY ", UNIQUE(digest, occurrence));"
    "CREATE TABLE recent(" ENTRY ", seq INT);"
    "CREATE TABLE twins(digest BLOB PRIMARY KEY) WITHOUT ROWID;"
    "CREATE TABLE pages(digest BLOB, occurrence INT, hash INT,"
    " PRIMARY KEY(digest, occurrence, hash)) WITHOUT ROWID;"
    "CREATE TABLE slices(id INTEGER PRIMARY KEY, bytes BLOB);"
    "CREATE TABLE held(id INTEGER PRIMARY KEY, last INT, digest BLOB, occurrence INT, is_left INT);"
    "CREATE INDEX held_by_job ON held(digest, occurrence);"
    "CREATE TABLE outputs(name TEXT PRIMARY KEY, size INT, tail INT) WITHOUT ROWID";

/* `mark` has a row while there are commits that are not flushed. For `needs_log`, see flush.c. */
static const char additions_of_format_2[] = "CREATE TABLE mark(boot TEXT, pages INT);"
                                            "ALTER TABLE runs ADD needs_log INT;"
                                            "ALTER TABLE jobs ADD was_done INT;"
                                            "ALTER TABLE recent ADD was_done INT;"
                                            "PRAGMA user_version = 2;";

/* What it drops is wiped, since the link to a page may hold a token that the server made. */
static const char merge[] =
    "PRAGMA secure_delete = ON;"
    "INSERT INTO jobs SELECT NULL, digest, occurrence, " FACTS " FROM recent WHERE true"
    " ORDER BY seq, rowid ON CONFLICT(digest, occurrence) DO UPDATE SET (" FACTS ") ="
    " (excluded.state, excluded.failure, excluded.printed, excluded.time, excluded.pages,"
    " excluded.saved, excluded.next_page, excluded.conditions, excluded.run, excluded.was_done);"
    "DELETE FROM recent;"
    "PRAGMA secure_delete = FAST";

/* NOLINTBEGIN(bugprone-suspicious-missing-comma): the pieces are joined on purpose. */
static const char *const queries[QUERY_COUNT] = {
    [QUERY_BEGIN] = "BEGIN",
    [QUERY_COMMIT] = "COMMIT",
    [QUERY_FIND] = "SELECT " FACTS ", id FROM jobs" OF_JOB,
    [QUERY_FIND_AT] = "SELECT " FACTS ", id FROM jobs NOT INDEXED" OF_JOB " AND id = ?3",
    [QUERY_RECORD] = "INSERT INTO recent VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    [QUERY_ADD_TWIN] = "INSERT OR IGNORE INTO twins VALUES(?1)",
    [QUERY_FIND_TWIN] = "SELECT 1 FROM twins WHERE digest = ?1",
    [QUERY_ADD_PAGE] = "INSERT OR IGNORE INTO pages VALUES(?, ?, ?)",
    [QUERY_LIST_PAGES] = "SELECT hash FROM pages" OF_JOB,
    [QUERY_FORGET_PAGES] = "DELETE FROM pages" OF_JOB,
    [QUERY_ADD_SLICE] = "INSERT INTO slices(bytes) VALUES(?)",
    [QUERY_READ_SLICES] = "SELECT bytes FROM slices WHERE id BETWEEN ? AND ? ORDER BY id",
    [QUERY_DROP_SLICES] = "DELETE FROM slices WHERE id BETWEEN ? AND ?",
    [QUERY_HOLD] = "INSERT INTO held(digest, occurrence, id, last) VALUES(?, ?, ?, ?)",
    [QUERY_FIND_HELD] = "SELECT id, last FROM held" OF_JOB " AND is_left ORDER BY id",
    [QUERY_FIND_ANY_HELD] = "SELECT id, last FROM held WHERE id > ? AND is_left ORDER BY id",
    [QUERY_CLAIM_HELD] = "UPDATE held SET is_left = 0 WHERE id = ?",
    [QUERY_RELEASE] = "DELETE FROM held WHERE id = ?",
    [QUERY_FIND_OUTPUT] = "SELECT size, tail FROM outputs WHERE name = ?",
    [QUERY_SET_OUTPUT] = "INSERT OR REPLACE INTO outputs VALUES(?, ?, ?)",
    [QUERY_FORGET_OUTPUT] = "DELETE FROM outputs WHERE name = ?",
    [QUERY_MARK] = "INSERT INTO mark VALUES(?, ?)",
    [QUERY_FIND_MARK] = "SELECT boot, pages FROM mark",
    [QUERY_UNMARK] = "DELETE FROM mark WHERE true",
    [QUERY_SET_NEEDS_LOG] = "UPDATE runs SET needs_log = ?",
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */

static void fail(struct journal *journal, enum error_code code, const char *cause) {
    if (!journal->error) {
        error_set(&journal->error, code, "--journal %s: %s", journal->path, cause);
    }
}

bool database_succeeded(struct journal *journal, int status) {
    if (status == SQLITE_CORRUPT || status == SQLITE_NOTADB) {
        fail(journal, ERROR_USAGE, "the file is damaged");
    } else if (status != SQLITE_OK && status != SQLITE_ROW && status != SQLITE_DONE) {
        /* sqlite3_system_errno() has forgotten the cause once a failed commit is rolled back. */
        const int cause = (status & 0xff) == SQLITE_IOERR ? errno : 0;
        fail(journal, ERROR_WRITE, cause ? g_strerror(cause) : sqlite3_errmsg(journal->db));
    }
    return !journal->error;
}

static bool execute(struct journal *journal, const char *sql) {
    errno = 0;
    return !journal->error &&
           database_succeeded(journal, sqlite3_exec(journal->db, sql, NULL, NULL, NULL));
}

static int64_t read_number(struct journal *journal, const char *sql) {
    sqlite3_stmt *query = NULL;
    const bool found =
        database_succeeded(journal, sqlite3_prepare_v2(journal->db, sql, -1, &query, NULL)) &&
        database_step(journal, query);
    const int64_t number = found ? sqlite3_column_int64(query, 0) : 0;
    sqlite3_finalize(query);
    return number;
}

/* On a byte that SQLite does not use. Unlike flock(), this kind of lock names its holder. */
static bool lock(struct journal *journal, bool *held_elsewhere) {
    journal->lock_fd = open(journal->path, O_RDWR | O_CREAT | O_NOCTTY | O_CLOEXEC, 0600);
    struct flock range = {.l_type = F_WRLCK, .l_len = 1};
    if (journal->lock_fd >= 0 && fcntl(journal->lock_fd, F_SETLK, &range) == 0) {
        return true;
    }
    *held_elsewhere = journal->lock_fd >= 0 && (errno == EAGAIN || errno == EACCES);
    if (!*held_elsewhere) {
        fail(journal, errno == EISDIR ? ERROR_USAGE : ERROR_WRITE, g_strerror(errno));
        return false;
    }
    fcntl(journal->lock_fd, F_GETLK, &range);
    g_autofree char *cause = range.l_pid > 0 ? g_strdup_printf("in use by process %d", range.l_pid)
                                             : g_strdup("in use by another process");
    fail(journal, ERROR_USAGE, cause);
    return false;
}

static int64_t header_number(const char *header, size_t at) {
    uint32_t number = 0;
    memcpy(&number, header + at, sizeof number);
    return GUINT32_FROM_BE(number);
}

static bool check_format(struct journal *journal, int64_t format) {
    if (format > FORMAT) {
        fail(journal, ERROR_USAGE,
             "it is of a newer format than this ratelim knows; upgrade, or name another file");
    }
    return !journal->error;
}

/* By hand, since SQLite may write to a database just for having opened it. */
static bool check_header(struct journal *journal) {
    struct stat file = {0};
    fstat(journal->lock_fd, &file);
    if (S_ISREG(file.st_mode) && file.st_size == 0) {
        fchmod(journal->lock_fd, 0600);
        return true;
    }
    char header[HEADER_SIZE];
    if (pread(journal->lock_fd, header, sizeof header, 0) != sizeof header ||
        memcmp(header, HEADER_MAGIC, sizeof HEADER_MAGIC) != 0 ||
        header_number(header, HEADER_APPLICATION_AT) != APPLICATION_ID) {
        fail(journal, ERROR_USAGE, "this is not a journal of ratelim; name another file");
        return false;
    }
    return check_format(journal, header_number(header, HEADER_FORMAT_AT));
}

static bool create_tables(struct journal *journal) {
    g_autofree char *sql = g_strdup_printf("BEGIN; PRAGMA application_id = %d; %s; %s COMMIT",
                                           APPLICATION_ID, schema, additions_of_format_2);
    return execute(journal, sql);
}

static void remove_log_at_close(struct journal *journal) {
    sqlite3_db_config(journal->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
}

static void refuse_for_lack_of_log(struct journal *journal, const char *log) {
    g_autofree char *cause = g_strdup_printf(
        "what its last run did is in %s, which is missing; put that back, or make an empty file of "
        "that name to do those jobs again",
        log);
    fail(journal, ERROR_USAGE, cause);
    remove_log_at_close(journal);
}

static bool connect_to_file(struct journal *journal) {
    /* SQLite gives names such as ":memory:" and "file:x" a meaning. */
    g_autofree char *path =
        g_strconcat(g_path_is_absolute(journal->path) ? "" : "./", journal->path, NULL);
    if (!database_succeeded(journal,
                            sqlite3_open_v2(path, &journal->db,
                                            SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL))) {
        return false;
    }
    sqlite3_db_config(journal->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    const char *log = sqlite3_filename_wal(sqlite3_db_filename(journal->db, "main"));
    const bool had_log = access(log, F_OK) == 0;
    execute(journal, "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = NORMAL");
    const int64_t format = read_number(journal, "PRAGMA user_version");
    /* The tables come before the log, so that the header is in the file itself. */
    if (!check_format(journal, format) || (format == 0 && !create_tables(journal))) {
        return false;
    }
    execute(journal, "PRAGMA journal_mode = WAL; PRAGMA secure_delete = FAST");
    journal->page_size = read_number(journal, "PRAGMA page_size");
    journal->is_marked = format > 1 && read_number(journal, "SELECT EXISTS(SELECT * FROM mark)");
    journal->needs_log = format > 1 && read_number(journal, "SELECT needs_log FROM runs");
    if (journal->needs_log && !had_log) {
        refuse_for_lack_of_log(journal, log);
    }
    flush_prepare(journal);
    return execute(journal, "BEGIN") && (format != 1 || execute(journal, additions_of_format_2));
}

static bool open_file(struct journal *journal, bool *held_elsewhere) {
    if (!lock(journal, held_elsewhere) || !check_header(journal) || !connect_to_file(journal)) {
        return false;
    }
    for (size_t i = 0; i < QUERY_COUNT && !journal->error; i++) {
        database_succeeded(
            journal, sqlite3_prepare_v2(journal->db, queries[i], -1, &journal->queries[i], NULL));
    }
    return !journal->error;
}

void database_open(struct journal *journal, bool *held_elsewhere) {
    if (open_file(journal, held_elsewhere) && flush_undo_other_boot(journal) && !journal->error) {
        database_close(journal);
        open_file(journal, held_elsewhere);
        journal->is_past_undoing = journal->is_marked;
    }
    if (journal->error) {
        return;
    }
    execute(journal, "UPDATE runs SET latest = latest + 1; UPDATE held SET is_left = 1");
    execute(journal, merge);
    journal->is_changed = true;
    journal->run = read_number(journal, "SELECT latest FROM runs");
    journal->last_end = read_number(journal, "SELECT last_end FROM runs");
    journal->known = read_number(journal, "SELECT max(id) FROM jobs");
    journal->had_twins = read_number(journal, "SELECT EXISTS(SELECT * FROM twins)");
    journal->had_held = read_number(journal, "SELECT EXISTS(SELECT * FROM held)");
}

void database_close(struct journal *journal) {
    for (size_t i = 0; i < QUERY_COUNT; i++) {
        g_clear_pointer(&journal->queries[i], sqlite3_finalize);
    }
    if (journal->db && !journal->is_marked && !journal->needs_log && !journal->error) {
        remove_log_at_close(journal);
    }
    g_clear_pointer(&journal->db, sqlite3_close);
    if (journal->lock_fd >= 0) {
        close(journal->lock_fd);
        journal->lock_fd = -1;
    }
}

sqlite3_stmt *database_query(struct journal *journal, enum query query, const struct job *job) {
    if (sqlite3_get_autocommit(journal->db)) {
        database_step(journal, journal->queries[QUERY_BEGIN]);
    }
    sqlite3_stmt *statement = journal->queries[query];
    sqlite3_reset(statement);
    if (job) {
        sqlite3_bind_blob(statement, 1, job->history.digest, JOB_DIGEST_SIZE, SQLITE_STATIC);
        sqlite3_bind_int64(statement, 2, job->history.occurrence);
    }
    return statement;
}

bool database_step(struct journal *journal, sqlite3_stmt *query) {
    errno = 0;
    const int status = journal->error ? SQLITE_DONE : sqlite3_step(query);
    return database_succeeded(journal, status) && status == SQLITE_ROW;
}

void database_change(struct journal *journal, sqlite3_stmt *query) {
    journal->is_changed = true;
    database_step(journal, query);
}

bool database_commit(struct journal *journal) {
    /* A query left open would keep the log from ever being folded in. */
    for (size_t i = 0; i < QUERY_COUNT; i++) {
        sqlite3_reset(journal->queries[i]);
    }
    database_step(journal, journal->queries[QUERY_COMMIT]);
    journal->is_changed = false;
    return !journal->error;
}

void database_end_run(struct journal *journal) {
    execute(journal, "UPDATE runs SET last_end = latest");
    journal_flush(journal, NULL);
    execute(journal, "BEGIN");
    execute(journal, merge);
    execute(journal, "COMMIT");
}

bool database_check(const struct journal *journal, GError **error) {
    if (journal->error) {
        g_propagate_error(error, g_error_copy(journal->error));
    }
    return !journal->error;
}
