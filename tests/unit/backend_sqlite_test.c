/* What is particular to the SQLite backend: its files, and what can happen to them. */
#include "backend_probe.h"
#include "store/backend/sqlite.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <sqlite3.h>
#include <sys/resource.h>
#include <sys/wait.h>

/* The start of the SHA-256 of "id". State is found again only while this stays the same. */
#define ID_FOLDER "a56145270ce6b3bebd1dd012b7394867"

static probe *join(const char *state_dir) {
    return probe_sqlite(state_dir, "id", PROBE_PATIENCE);
}

/* Freed when the test ends. */
static const char *path_of(const char *state_dir, const char *name) {
    char *path = g_build_filename(state_dir, ID_FOLDER, name, NULL);
    g_test_queue_free(path);
    return path;
}

static const char *new_store_with_a_cell(void) {
    const char *state_dir = probe_folder();
    g_autoptr(probe) client = join(state_dir);
    g_assert_true(probe_put(client, CELL_A, NULL, "spent"));
    return state_dir;
}

static sqlite3 *open_directly(const char *state_dir, const char *sql) {
    sqlite3 *db = NULL;
    g_assert_cmpint(sqlite3_open(path_of(state_dir, "state.db"), &db), ==, SQLITE_OK);
    g_assert_cmpint(sqlite3_exec(db, sql, NULL, NULL, NULL), ==, SQLITE_OK);
    return db;
}

/* Afterwards, all of the state is in state.db. */
static void edit(const char *state_dir, const char *sql) {
    sqlite3_close(open_directly(state_dir, sql));
}

static GStatBuf status_of(const char *path) {
    GStatBuf status;
    g_assert_no_errno(g_stat(path, &status));
    return status;
}

static void test_private(void) {
    const mode_t mask = umask(0);
    g_autofree char *state_dir = g_build_filename(probe_folder(), "not", "yet there", NULL);
    g_autoptr(probe) client = join(state_dir);
    probe_listen(client, 1);
    g_assert_true(probe_put(client, CELL_A, NULL, "a"));
    umask(mask);

    const char *folder = path_of(state_dir, NULL);
    g_assert_cmpuint(status_of(state_dir).st_mode & ALLPERMS, ==, 0700);
    g_assert_cmpuint(status_of(folder).st_mode & ALLPERMS, ==, 0700);
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    int count = 0;
    for (const char *name; (name = g_dir_read_name(dir)); count++) {
        g_assert_cmpuint(status_of(path_of(state_dir, name)).st_mode & ALLPERMS, ==, 0600);
    }
    g_assert_cmpint(count, ==, 4); /* The file, its log, the log's index and the bell. */
}

static void test_folder_cannot_be_made(void) {
    g_autofree char *file = g_build_filename(probe_folder(), "file", NULL);
    g_assert_true(g_file_set_contents(file, "", 0, NULL));
    g_autoptr(GError) error = NULL;
    g_assert_null(sqlite_backend_new(NULL, file, "id", PROBE_PATIENCE, &error));
    g_assert_error(error, ERROR_DOMAIN, ERROR_WRITE);
    g_assert_nonnull(strstr(error->message, "--state-dir"));
}

/* A reboot leaves no process, no lock and no shared memory worth trusting. */
static void test_outlives_a_crash(void) {
    const char *state_dir = probe_folder();
    const pid_t child = fork();
    if (child == 0) {
        probe *client = join(state_dir);
        probe_listen(client, 1);
        g_assert_true(probe_put(client, CELL_A, NULL, "spent"));
        raise(SIGKILL);
    }
    int status = 0;
    waitpid(child, &status, 0);
    g_assert_cmpint(WTERMSIG(status), ==, SIGKILL);
    g_assert_true(g_file_set_contents(path_of(state_dir, "state.db-shm"), "stale", -1, NULL));

    const char *stale_bell = path_of(state_dir, "0000000000000001.bell");
    g_assert_true(g_file_test(stale_bell, G_FILE_TEST_EXISTS));
    g_autoptr(probe) client = join(state_dir);
    probe_listen(client, 2);
    g_assert_cmpstr(probe_get(client, CELL_A), ==, "spent");
    g_assert_false(g_file_test(stale_bell, G_FILE_TEST_EXISTS));
}

/* Whoever opens the file reads the whole log, so one-shot commands must not let it grow. */
static void test_log_stays_short(void) {
    const char *state_dir = probe_folder();
    for (int i = 0; i < 200; i++) {
        g_autofree char *seen = i > 0 ? g_strdup_printf("%d", i - 1) : NULL;
        g_autofree char *next = g_strdup_printf("%d", i);
        probe *client = join(state_dir);
        g_assert_true(probe_put(client, CELL_A, seen, next));
        probe_free(client);
        GStatBuf log;
        if (g_stat(path_of(state_dir, "state.db-wal"), &log) == 0) {
            g_assert_cmpint(log.st_size, <, 600000);
        }
    }
}

static void test_expired_rows_are_deleted(void) {
    const char *state_dir = new_store_with_a_cell();
    edit(state_dir, "INSERT INTO cells VALUES ('01', 1, 'x'), ('02', 2, 'y')");
    g_autoptr(probe) client = join(state_dir);
    g_assert_true(probe_put(client, CELL_B, NULL, "b"));
    sqlite3 *db = open_directly(state_dir, "UPDATE cells SET value = value");
    g_assert_cmpint(sqlite3_changes(db), ==, 2);
    sqlite3_close(db);
}

static GBytes *read_file(const char *path) {
    char *text = NULL;
    gsize size = 0;
    g_assert_true(g_file_get_contents(path, &text, &size, NULL));
    return g_bytes_new_take(text, size);
}

/* The file is named, refused every time and left as it is; deleting it is the cure. */
static void assert_refused(const char *state_dir, const char *words) {
    const char *path = path_of(state_dir, "state.db");
    g_autoptr(GBytes) before = read_file(path);
    g_autoptr(probe) client = join(state_dir);
    probe_assert_fails(client, ERROR_STATE, words);
    probe_assert_fails(client, ERROR_STATE, path);
    g_autoptr(GBytes) after = read_file(path);
    g_assert_true(g_bytes_equal(before, after));

    g_assert_no_errno(g_unlink(path));
    g_assert_true(probe_put(client, CELL_A, NULL, "afresh"));
}

static void test_foreign_file(void) {
    const char *state_dir = probe_folder();
    probe_free(join(state_dir));
    edit(state_dir, "CREATE TABLE cells (name, expires, value)");
    assert_refused(state_dir, "not ratelim's state");
}

static void test_newer_format(void) {
    const char *state_dir = new_store_with_a_cell();
    edit(state_dir, "PRAGMA user_version = 2");
    assert_refused(state_dir, "upgrade ratelim");
}

static void test_truncated_file(void) {
    static const off_t sizes[] = {0, 1, 50, 4096, 9000};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        const char *state_dir = new_store_with_a_cell();
        edit(state_dir, "SELECT * FROM cells");
        g_assert_no_errno(truncate(path_of(state_dir, "state.db"), sizes[i]));
        assert_refused(state_dir, "damaged");
    }
}

static void test_overwritten_file(void) {
    static const long starts[] = {0, 100, 4096};
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++) {
        const char *state_dir = new_store_with_a_cell();
        edit(state_dir, "SELECT * FROM cells");
        FILE *file = fopen(path_of(state_dir, "state.db"), "r+");
        fseek(file, starts[i], SEEK_SET);
        fprintf(file, "%20000s", "something else");
        fclose(file);
        assert_refused(state_dir, "damaged");
    }
}

/* SQLite by itself takes a log that it cannot read for an empty one. */
static void test_overwritten_log(void) {
    const char *state_dir = new_store_with_a_cell();
    g_autofree char *junk = g_strnfill(20000, 'x');
    g_assert_true(g_file_set_contents(path_of(state_dir, "state.db-wal"), junk, -1, NULL));
    assert_refused(state_dir, "damaged");
}

static void test_deleted_while_in_use(void) {
    static const char *const victims[] = {"state.db", NULL /* The whole folder. */};
    for (size_t i = 0; i < G_N_ELEMENTS(victims); i++) {
        const char *state_dir = new_store_with_a_cell();
        g_autoptr(probe) client = join(state_dir);
        probe_listen(client, 1);
        g_assert_cmpstr(probe_get(client, CELL_A), ==, "spent");
        probe_delete_tree(path_of(state_dir, victims[i]));
        g_autoptr(probe) newcomer = join(state_dir);
        g_assert_true(probe_put(newcomer, CELL_B, NULL, "new"));

        g_assert_null(probe_get(client, CELL_A));
        g_assert_true(client->swap.restarted);
        g_assert_cmpstr(probe_get(client, CELL_B), ==, "new");
        g_assert_false(client->swap.restarted);
        probe_await_ring(client); /* For any ring that it missed. */
        probe_ring(newcomer, 1);
        probe_await_ring(client);
    }
}

static void test_lock(void) {
    const char *state_dir = new_store_with_a_cell();
    sqlite3 *holder = open_directly(state_dir, "BEGIN IMMEDIATE");
    const usec timeout = 50 * USEC_MS;
    g_autoptr(probe) hasty = probe_sqlite(state_dir, "id", timeout);
    const usec start = usec_now();
    probe_assert_fails(hasty, ERROR_STORE, "locked");
    g_assert_cmpint(usec_now() - start, >=, timeout);

    g_autoptr(probe) patient = join(state_dir);
    g_autoptr(GBytes) next = probe_bytes("b");
    struct cell cell = {.name = CELL_B, .next = next, .keep_for = USEC_HOUR};
    struct swap swap = {.cells = (struct cell *[]){&cell}, .cell_count = 1};
    probe_start(patient, &swap);
    probe_idle(patient, 20 * USEC_MS);
    g_assert_cmpuint(patient->pending, ==, 1);
    sqlite3_close(holder);
    g_assert_true(probe_finish(patient));
    g_assert_true(swap.committed);

    g_assert_true(probe_put(hasty, CELL_B, "b", "c"));
    g_assert_false(hasty->swap.restarted);
}

static void test_deleted_after_a_failure(void) {
    const char *state_dir = new_store_with_a_cell();
    g_autoptr(probe) client = probe_sqlite(state_dir, "id", 10 * USEC_MS);
    g_assert_cmpstr(probe_get(client, CELL_A), ==, "spent");
    sqlite3 *holder = open_directly(state_dir, "BEGIN IMMEDIATE");
    probe_assert_fails(client, ERROR_STORE, "locked");
    sqlite3_close(holder);
    probe_delete_tree(path_of(state_dir, NULL));
    g_assert_null(probe_get(client, CELL_A));
    g_assert_true(client->swap.restarted);
}

static void test_write_fails(void) {
    const char *state_dir = new_store_with_a_cell();
    g_autoptr(probe) client = join(state_dir);
    g_autoptr(probe) first_user = join(probe_folder());
    g_assert_cmpstr(probe_get(client, CELL_A), ==, "spent");

    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, limit.rlim_max});
    probe_put(client, CELL_A, "spent", "lost");
    probe_put(first_user, CELL_A, NULL, "lost");
    setrlimit(RLIMIT_FSIZE, &limit);

    g_assert_error(client->error, ERROR_DOMAIN, ERROR_WRITE);
    g_assert_error(first_user->error, ERROR_DOMAIN, ERROR_WRITE);
    g_assert_true(probe_put(client, CELL_A, "spent", "more"));
    g_assert_true(probe_put(first_user, CELL_A, NULL, "first"));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/sqlite/private", test_private);
    g_test_add_func("/sqlite/folder-cannot-be-made", test_folder_cannot_be_made);
    g_test_add_func("/sqlite/outlives-a-crash", test_outlives_a_crash);
    g_test_add_func("/sqlite/log-stays-short", test_log_stays_short);
    g_test_add_func("/sqlite/expired-rows-are-deleted", test_expired_rows_are_deleted);
    g_test_add_func("/sqlite/foreign-file", test_foreign_file);
    g_test_add_func("/sqlite/newer-format", test_newer_format);
    g_test_add_func("/sqlite/truncated-file", test_truncated_file);
    g_test_add_func("/sqlite/overwritten-file", test_overwritten_file);
    g_test_add_func("/sqlite/overwritten-log", test_overwritten_log);
    g_test_add_func("/sqlite/deleted-while-in-use", test_deleted_while_in_use);
    g_test_add_func("/sqlite/lock", test_lock);
    g_test_add_func("/sqlite/deleted-after-a-failure", test_deleted_after_a_failure);
    g_test_add_func("/sqlite/write-fails", test_write_fails);
    return g_test_run();
}
