#include "base/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static bool fail(const char *verb, int cause, GError **error) {
    return error_set(error, ERROR_WRITE, "cannot %s a temporary file in %s: %s (see TMPDIR)", verb,
                     g_get_tmp_dir(), g_strerror(cause));
}

int scratch_open(GError **error) {
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "ratelim-XXXXXX", NULL);
    const int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0) {
        fail("create", errno, error);
        return -1;
    }
    unlink(path);
    return fd;
}

bool scratch_write(int fd, const void *data, size_t size, int64_t offset, GError **error) {
    for (size_t done = 0; done < size;) {
        const ssize_t count =
            pwrite(fd, (const char *)data + done, size - done, offset + (int64_t)done);
        if (count < 0) {
            return fail("write", errno, error);
        }
        done += (size_t)count;
    }
    return true;
}

bool scratch_read(int fd, void *data, size_t size, int64_t offset, GError **error) {
    for (size_t done = 0; done < size;) {
        const ssize_t count = pread(fd, (char *)data + done, size - done, offset + (int64_t)done);
        if (count <= 0) {
            return fail("read", count < 0 ? errno : EIO, error);
        }
        done += (size_t)count;
    }
    return true;
}

void scratch_release(int fd, int64_t size, int64_t offset) {
    fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, size);
}
