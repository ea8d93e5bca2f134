#include "output/streams.h"

#include "output/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct stream {
    struct sink *sink;
    int fd; /**< -1 once closed. */
    dev_t device;
    ino_t inode;
};

struct streams {
    struct event_base *base;
    GArray *all; /**< Of struct stream. */
    struct sink *out;
    struct sink *err;
};

static struct stream *stream_at(const struct streams *streams, guint index) {
    return &g_array_index(streams->all, struct stream, index);
}

static struct sink *find(const struct streams *streams, const struct stat *file) {
    for (guint i = 0; i < streams->all->len; i++) {
        const struct stream *stream = stream_at(streams, i);
        if (stream->device == file->st_dev && stream->inode == file->st_ino) {
            return stream->sink;
        }
    }
    return NULL;
}

static struct stat status_of(int fd) {
    struct stat file = {0};
    fstat(fd, &file);
    return file;
}

static struct sink *add(struct streams *streams, int fd, const char *name) {
    const struct stat file = status_of(fd);
    const struct stream stream = {sink_new(streams->base, fd, name), fd, file.st_dev, file.st_ino};
    g_array_append_val(streams->all, stream);
    return stream.sink;
}

struct streams *streams_new(struct event_base *base) {
    struct streams *streams = g_new(struct streams, 1);
    *streams = (struct streams){base, g_array_new(FALSE, FALSE, sizeof(struct stream)), NULL, NULL};
    streams->out = add(streams, STDOUT_FILENO, "standard output");
    const struct stat err = status_of(STDERR_FILENO);
    streams->err = find(streams, &err);
    if (!streams->err) {
        streams->err = add(streams, STDERR_FILENO, "standard error");
    }
    return streams;
}

void streams_free(struct streams *streams) {
    if (!streams) {
        return;
    }
    for (guint i = 0; i < streams->all->len; i++) {
        const struct stream *stream = stream_at(streams, i);
        sink_free(stream->sink);
        if (stream->fd > STDERR_FILENO) {
            close(stream->fd);
        }
    }
    g_array_unref(streams->all);
    g_free(streams);
}

struct sink *streams_stderr(const struct streams *streams) {
    return streams->err;
}

struct sink *streams_find(const struct streams *streams, const char *path) {
    if (strcmp(path, "-") == 0) {
        return streams->out;
    }
    struct stat file;
    return stat(path, &file) == 0 ? find(streams, &file) : NULL;
}

struct sink *streams_open_unemptied(struct streams *streams, const char *path, GError **error) {
    struct sink *sink = streams_find(streams, path);
    if (sink) {
        return sink;
    }
    const int fd = open(path, O_WRONLY | O_CREAT | O_NOCTTY | O_CLOEXEC, 0666);
    if (fd < 0) {
        error_set(error, ERROR_WRITE, "cannot write to %s: %s", path, g_strerror(errno));
        return NULL;
    }
    sink = add(streams, fd, path);
    sink_mark_unemptied(sink);
    return sink;
}

struct sink *streams_open(struct streams *streams, const char *path, GError **error) {
    struct sink *sink = streams_open_unemptied(streams, path, error);
    if (sink) {
        sink_empty_file(sink);
    }
    return sink;
}

struct sink *streams_adopt(struct streams *streams, int fd, const char *name) {
    return add(streams, fd, name);
}

void streams_lose_patience(struct streams *streams) {
    for (guint i = 0; i < streams->all->len; i++) {
        sink_lose_patience(stream_at(streams, i)->sink);
    }
}

bool streams_close(struct streams *streams, GError **error) {
    const GError *failure = NULL;
    for (guint i = 0; i < streams->all->len; i++) {
        struct stream *stream = stream_at(streams, i);
        if (stream->fd != STDERR_FILENO) {
            sink_close(stream->sink);
            stream->fd = -1;
            failure = failure ? failure : sink_error(stream->sink);
        }
    }
    sink_drain(streams->err);
    if (failure) {
        g_propagate_error(error, g_error_copy(failure));
    }
    return !failure;
}
