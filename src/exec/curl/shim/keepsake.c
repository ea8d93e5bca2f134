#include "exec/curl/shim/keepsake.h"

#include "base/scratch.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <unistd.h>

static bool copy_bytes(int to, int from, off_t size) {
    off_t done = 0;
    while (done < size) {
        if (sendfile(to, from, &done, (size_t)(size - done)) <= 0) {
            return false;
        }
    }
    return true;
}

/* -1 if there is no room for it, which is no reason to fail a call that may not be refused. */
static int copy_of(const char *path, off_t size) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return -1;
    }
    int copy = scratch_open(NULL);
    if (copy >= 0 && !copy_bytes(copy, file, size)) {
        close(copy);
        copy = -1;
    }
    close(file);
    return copy;
}

struct keepsake keepsake_take(const char *path, bool appends) {
    struct keepsake keepsake = {.path = path, .copy = -1};
    keepsake.existed = path && stat(path, &keepsake.before) == 0;
    if (!keepsake.existed) {
        return keepsake;
    }
    if (S_ISREG(keepsake.before.st_mode) && !appends) {
        keepsake.copy = copy_of(path, keepsake.before.st_size);
    }
    if (!S_ISREG(keepsake.before.st_mode) || (!appends && keepsake.copy < 0)) {
        keepsake.path = NULL;
    }
    return keepsake;
}

void keepsake_restore(const struct keepsake *keepsake) {
    if (keepsake->path && !keepsake->existed) {
        unlink(keepsake->path);
    } else if (keepsake->path) {
        const struct stat *before = &keepsake->before;
        const int file = open(keepsake->path, O_WRONLY | O_CREAT, before->st_mode & ACCESSPERMS);
        if (file < 0) {
            return;
        }
        if (ftruncate(file, before->st_size) == 0 &&
            (keepsake->copy < 0 || copy_bytes(file, keepsake->copy, before->st_size))) {
            /* curl -z goes by the time. */
            futimens(file, (struct timespec[]){before->st_atim, before->st_mtim});
        }
        close(file);
    }
}

void keepsake_drop(const struct keepsake *keepsake) {
    if (keepsake->copy >= 0) {
        close(keepsake->copy);
    }
}
