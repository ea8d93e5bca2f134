#include "output/watch/relay.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <unistd.h>

#define PIPE_CAPACITY (64 * 1024)

struct relay {
    struct sink *sink;
    int ends[2];
    struct event *readable;
};

void relay_flush(const struct relay *relay) {
    char buffer[PIPE_CAPACITY];
    const ssize_t size = read(relay->ends[0], buffer, sizeof buffer);
    if (size > 0) {
        sink_write(relay->sink, buffer, (size_t)size);
    }
}

static void on_readable(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    relay_flush(data);
}

struct relay *relay_new(struct event_base *base, struct sink *sink, GError **error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        error_set(error, ERROR_USAGE, "cannot make a pipe: %s", g_strerror(errno));
        return NULL;
    }
    evutil_make_socket_nonblocking(ends[0]);
    struct relay *relay = g_new(struct relay, 1);
    *relay = (struct relay){sink,
                            {ends[0], ends[1]},
                            event_new(base, ends[0], EV_READ | EV_PERSIST, on_readable, relay)};
    event_add(relay->readable, NULL);
    return relay;
}

void relay_free(struct relay *relay) {
    relay_flush(relay);
    event_free(relay->readable);
    close(relay->ends[0]);
    close(relay->ends[1]);
    g_free(relay);
}

int relay_fd(const struct relay *relay) {
    return relay->ends[1];
}
