#include "store/backend/fifo_bell.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUFFIX ".bell"

struct fifo_bell {
    char *path;
    struct event *readable;
    backend_bell_fn *sound;
    void *data;
};

static char *path_of(const char *folder, uint64_t client) {
    return g_strdup_printf("%s/%016" PRIx64 SUFFIX, folder, client);
}

/* Open a FIFO for writing. One with no reader was left by a killed process, and is removed. */
static int reach(const char *path) {
    const int fd = open(path, O_WRONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 && errno == ENXIO) {
        unlink(path);
    }
    return fd;
}

static void remove_stale(const char *folder) {
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        const int fd = g_str_has_suffix(name, SUFFIX) ? reach(path) : -1;
        if (fd >= 0) {
            close(fd);
        }
    }
}

/* It gets its name only once it has a reader, or it could be taken for stale. */
static int create(const char *path, GError **error) {
    g_autofree char *draft = g_strconcat(path, ".new", NULL);
    /* Being a writer too, we see no end of file when a ringer leaves. */
    const int fd = mkfifo(draft, 0600) == 0 ? open(draft, O_RDWR | O_NONBLOCK | O_CLOEXEC) : -1;
    if (fd >= 0 && rename(draft, path) == 0) {
        return fd;
    }
    error_set(error, ERROR_WRITE, "cannot create the FIFO %s: %s", path, g_strerror(errno));
    unlink(draft);
    if (fd >= 0) {
        close(fd);
    }
    return -1;
}

static void on_readable(evutil_socket_t fd, short what G_GNUC_UNUSED, void *data) {
    const struct fifo_bell *bell = data;
    char rings[4096];
    if (read(fd, rings, sizeof(rings)) > 0) {
        bell->sound(bell->data);
    }
}

struct fifo_bell *fifo_bell_new(struct event_base *base, const char *folder, uint64_t client,
                                backend_bell_fn *sound, void *data, GError **error) {
    remove_stale(folder);
    g_autofree char *path = path_of(folder, client);
    const int fd = create(path, error);
    if (fd < 0) {
        return NULL;
    }
    struct fifo_bell *bell = g_new(struct fifo_bell, 1);
    *bell = (struct fifo_bell){.path = g_steal_pointer(&path), .sound = sound, .data = data};
    bell->readable = event_new(base, fd, EV_READ | EV_PERSIST, on_readable, bell);
    event_add(bell->readable, NULL);
    return bell;
}

void fifo_bell_free(struct fifo_bell *bell) {
    const int fd = event_get_fd(bell->readable);
    unlink(bell->path);
    event_free(bell->readable);
    close(fd);
    g_free(bell->path);
    g_free(bell);
}

void fifo_bell_ring(const char *folder, uint64_t client) {
    g_autofree char *path = path_of(folder, client);
    const int fd = reach(path);
    if (fd >= 0) {
        /* It fails only if the listener has rings waiting already, or has just left. */
        G_GNUC_UNUSED const ssize_t written = write(fd, "", 1);
        close(fd);
    }
}
