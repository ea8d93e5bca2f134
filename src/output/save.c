#include "output/save.h"

#include "base/fnv.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define COPY_SIZE (64 * 1024)

char *save_draft_path(const char *path, bool is_lasting) {
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    return g_strdup_printf("%.*s.ratelim-%016" PRIx64 "-%d.part", (int)(name - path), path,
                           fnv_hash(name, strlen(name)), is_lasting ? 0 : getpid());
}

static bool cannot_save(const char *path, GError **error) {
    return error_set(error, ERROR_WRITE, "cannot write to %s: %s", path, g_strerror(errno));
}

static int open_draft(const char *draft, bool is_new) {
    const int flags =
        O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC | (is_new ? O_CREAT | O_TRUNC : 0);
    const int fd = open(draft, flags, 0666);
    if (fd >= 0 || errno != ENOENT) {
        return fd;
    }
    g_autofree char *folder = g_path_get_dirname(draft);
    return g_mkdir_with_parents(folder, 0777) == 0 ? open(draft, flags, 0666) : -1;
}

static bool write_all(int fd, const char *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t count = write(fd, bytes + done, size - done);
        if (count < 0) {
            return false;
        }
        done += (size_t)count;
    }
    return true;
}

static bool copy_body(int fd, const struct capture *body) {
    char slice[COPY_SIZE];
    for (int64_t at = 0; at < body->size; at += COPY_SIZE) {
        const size_t size = (size_t)MIN(body->size - at, COPY_SIZE);
        if (!capture_read(body, at, slice, size, NULL) || !write_all(fd, slice, size)) {
            return false;
        }
    }
    return true;
}

bool save_at_once(const char *path, const struct capture *body) {
    g_autofree char *folder = g_path_get_dirname(path);
    const int fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    if (fd < 0) {
        return false;
    }
    g_autofree char *nameless = g_strdup_printf("/proc/self/fd/%d", fd);
    const bool saved =
        copy_body(fd, body) && linkat(AT_FDCWD, nameless, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
    close(fd);
    return saved;
}

bool save_append(const char *path, const char *draft, int64_t *size, const struct capture *body,
                 bool add_newline, GError **error) {
    const int fd = open_draft(draft, *size == 0);
    if (fd < 0) {
        return cannot_save(path, error);
    }
    if ((*size > 0 && ftruncate(fd, *size) != 0) || !copy_body(fd, body) ||
        !write_all(fd, "\n", add_newline)) {
        cannot_save(path, error);
        close(fd);
        return false;
    }
    if (close(fd) != 0) {
        return cannot_save(path, error);
    }
    *size += body->size + add_newline;
    return true;
}

bool save_flush(const char *path, const char *draft, GError **error) {
    const int fd = open_draft(draft, false);
    if (fd < 0) {
        return cannot_save(path, error);
    }
    const bool ok = fdatasync(fd) == 0 || cannot_save(path, error);
    close(fd);
    return ok;
}

bool save_publish(const char *path, const char *draft, GError **error) {
    return rename(draft, path) == 0 || cannot_save(path, error);
}
