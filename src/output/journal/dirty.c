#include "output/journal/dirty.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Beyond this many, flushing a whole file system is quicker, though it waits for others' writes. */
#define FEW_FILES 64

struct dirty {
    GHashTable *files;
    GHashTable *folders;
    bool has_unnamed; /* Some files are known only by a folder above them. */
    int stream_fd;
    char *stream_name; /* NULL without a stream. */
    off_t stream_size; /* At its last flush. */
};

struct dirty *dirty_new(void) {
    struct dirty *dirty = g_new(struct dirty, 1);
    *dirty = (struct dirty){
        .files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .stream_size = -1,
    };
    return dirty;
}

void dirty_free(struct dirty *dirty) {
    g_hash_table_unref(dirty->files);
    g_hash_table_unref(dirty->folders);
    g_free(dirty->stream_name);
    g_free(dirty);
}

void dirty_add(struct dirty *dirty, const char *path) {
    g_hash_table_add(dirty->files, g_strdup(path));
    g_hash_table_add(dirty->folders, g_path_get_dirname(path));
}

void dirty_add_below(struct dirty *dirty, const char *folder) {
    g_hash_table_add(dirty->folders, g_strdup(folder));
    dirty->has_unnamed = true;
}

void dirty_set_stream(struct dirty *dirty, int fd, const char *name) {
    dirty->stream_fd = fd;
    dirty->stream_name = g_strdup(name);
}

/* EINVAL is a file system that has no such thing as a flush. */
static bool check(int status, const char *name, GError **error) {
    return status == 0 || errno == EINVAL ||
           error_set(error, ERROR_WRITE, "cannot write to %s: %s", name, g_strerror(errno));
}

/* Whoever uses the files may have taken this one away, and a folder need not be readable. */
static bool flush_path(const char *path, int (*flush)(int fd), GError **error) {
    const int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0) {
        return errno == ENOENT || errno == EACCES || check(fd, path, error);
    }
    const bool ok = check(flush(fd), path, error);
    close(fd);
    return ok;
}

static bool flush_each(GHashTable *paths, GError **error) {
    g_autofree const char **all = (const char **)g_hash_table_get_keys_as_array(paths, NULL);
    bool ok = true;
    for (const char **path = all; ok && *path; path++) {
        ok = flush_path(*path, fsync, error);
    }
    return ok;
}

static bool flush_file_systems(GHashTable *folders, GError **error) {
    g_autofree const char **all = (const char **)g_hash_table_get_keys_as_array(folders, NULL);
    g_autoptr(GHashTable) devices = g_hash_table_new(NULL, NULL);
    bool ok = true;
    for (const char **path = all; ok && *path; path++) {
        struct stat folder;
        if (stat(*path, &folder) == 0 &&
            g_hash_table_add(devices, GSIZE_TO_POINTER(folder.st_dev))) {
            ok = flush_path(*path, syncfs, error);
        }
    }
    return ok;
}

static bool flush_stream(struct dirty *dirty, GError **error) {
    struct stat file;
    if (!dirty->stream_name) {
        return true;
    }
    if (fstat(dirty->stream_fd, &file) == 0) {
        if (file.st_size == dirty->stream_size) {
            return true;
        }
        dirty->stream_size = file.st_size;
    }
    return check(fdatasync(dirty->stream_fd), dirty->stream_name, error);
}

bool dirty_flush(struct dirty *dirty, GError **error) {
    const bool ok = dirty->has_unnamed || g_hash_table_size(dirty->files) > FEW_FILES
                        ? flush_file_systems(dirty->folders, error)
                        : flush_each(dirty->files, error) && flush_each(dirty->folders, error);
    g_hash_table_remove_all(dirty->files);
    g_hash_table_remove_all(dirty->folders);
    dirty->has_unnamed = false;
    return ok && flush_stream(dirty, error);
}
