#include "output/outlet.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

struct outlet outlet_open(int fd) {
    struct stat status = {0};
    fstat(fd, &status);
    if (S_ISSOCK(status.st_mode)) {
        return (struct outlet){OUTLET_SOCKET, fd};
    }
    if (!S_ISFIFO(status.st_mode) && !isatty(fd)) {
        return (struct outlet){OUTLET_FILE, fd};
    }
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    /* Reopening the master side of a terminal would make a new terminal. */
    const int own = ptsname(fd) ? -1 : open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    return own < 0 ? (struct outlet){OUTLET_POLLED, fd} : (struct outlet){OUTLET_REOPENED, own};
}

void outlet_close(struct outlet *outlet) {
    if (outlet->kind == OUTLET_REOPENED) {
        close(outlet->fd);
    }
    *outlet = (struct outlet){OUTLET_FILE, -1};
}

ssize_t outlet_write(const struct outlet *outlet, const char *data, size_t size) {
    if (outlet->kind == OUTLET_SOCKET) {
        return send(outlet->fd, data, size, MSG_DONTWAIT);
    }
    if (outlet->kind != OUTLET_POLLED) {
        return write(outlet->fd, data, size);
    }
    if (poll(&(struct pollfd){.fd = outlet->fd, .events = POLLOUT}, 1, 0) <= 0) {
        errno = EAGAIN;
        return -1;
    }
    return write(outlet->fd, data, MIN(size, PIPE_BUF));
}
