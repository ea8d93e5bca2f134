/* The output file: how much of it is vouched for, and cutting off the rest. */
#include "base/fnv.h"
#include "output/journal/database.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* A file is recognised by its name and by this much of its end, so its folder may be moved. */
#define TAIL_SIZE 256

static int64_t hash_tail(int fd, int64_t size) {
    char tail[TAIL_SIZE];
    const int64_t wanted = MIN(size, TAIL_SIZE);
    const ssize_t count = pread(fd, tail, (size_t)wanted, size - wanted);
    return (int64_t)fnv_hash(tail, (size_t)MAX(count, 0));
}

static sqlite3_stmt *query_output(struct journal *journal, enum query kind) {
    sqlite3_stmt *query = database_query(journal, kind, NULL);
    sqlite3_bind_text(query, 1, journal->output_name, -1, SQLITE_STATIC);
    return query;
}

void landing_note_size(struct journal *journal) {
    const int64_t size = journal->output_name ? lseek(journal->output_fd, 0, SEEK_END) : 0;
    if (size == journal->output_size) {
        return;
    }
    journal->output_size = size;
    sqlite3_stmt *query = query_output(journal, QUERY_SET_OUTPUT);
    sqlite3_bind_int64(query, 2, size);
    sqlite3_bind_int64(query, 3, hash_tail(journal->output_fd, size));
    database_change(journal, query);
}

void landing_let_go(struct journal *journal) {
    landing_note_size(journal);
    database_change(journal, query_output(journal, QUERY_FORGET_OUTPUT));
}

/* How much of the file to keep; -1 if it is not as the killed run left it. */
static int64_t size_to_keep(struct journal *journal, int fd) {
    const int64_t size = lseek(fd, 0, SEEK_END);
    if (journal->known == 0 || size == 0) {
        return 0;
    }
    sqlite3_stmt *query = query_output(journal, QUERY_FIND_OUTPUT);
    if (!database_step(journal, query)) {
        return size;
    }
    const int64_t vouched = sqlite3_column_int64(query, 0);
    return vouched <= size && hash_tail(fd, vouched) == sqlite3_column_int64(query, 1) ? vouched
                                                                                       : -1;
}

static bool cannot_write(const char *path, GError **error) {
    return error_set(error, ERROR_WRITE, "cannot write to %s: %s", path, g_strerror(errno));
}

static bool cut_back(struct journal *journal, const char *path, GError **error) {
    const int64_t size = size_to_keep(journal, journal->output_fd);
    if (size < 0) {
        return error_set(error, ERROR_USAGE,
                         "%s is not as the interrupted run left it; put that file back, move this "
                         "one away to get just the remaining results, or remove %s to start over",
                         path, journal->path);
    }
    return ftruncate(journal->output_fd, size) == 0 || cannot_write(path, error);
}

int journal_open_output(struct journal *journal, const char *path, GError **error) {
    const int fd = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (fd < 0) {
        cannot_write(path, error);
        return -1;
    }
    journal->output_fd = fd;
    journal->output_name = g_path_get_basename(path);
    journal->output_size = -1;
    journal->is_changed = true;
    journal_rely_on_file(journal, path);
    if (!cut_back(journal, path, error) || !journal_flush(journal, error)) {
        close(fd);
        return -1;
    }
    return fd;
}
