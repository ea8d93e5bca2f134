#include "output/sink.h"

#include "base/usec.h"
#include "output/outlet.h"

#include <errno.h>
#include <event2/event.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#define BATCH_SIZE (64 * 1024)
#define BATCH_DELAY USEC_MS
#define READY_MAX (256 * 1024)
/* Slices encoded in one turn of the loop. */
#define TURN_SLICES 8
#define LAST_PATIENCE (250 * USEC_MS)

struct sink {
    char *name;
    int fd;
    struct outlet outlet;

    GString *ready; /**< Comes out first, */
    size_t written; /**< less this much. */
    GQueue parts;   /**< Then these. */
    bool mid_line;  /**< The last byte queued is no newline. */
    bool open_tail; /**< The last part is overflow from sink_write(). */
    bool has_status;
    bool unemptied;

    bool blocked; /**< `writable` is awaited. */
    bool ended;   /**< It failed, gave up or was closed. */
    usec give_up_at;
    GError *error;

    struct event *timer;
    struct event *writable;
    sink_watch_fn *watch;
    void *watch_data;
};

static void free_part(void *part) {
    part_free(part);
}

static void drop_all(struct sink *sink) {
    g_queue_clear_full(&sink->parts, free_part);
    g_string_truncate(sink->ready, 0);
    sink->written = 0;
    sink->blocked = false;
    sink->ended = true;
    event_del(sink->writable);
}

static void fail(struct sink *sink, int cause) {
    error_set(&sink->error, cause == EPIPE || cause == ECONNRESET ? ERROR_PIPE : ERROR_WRITE,
              "cannot write to %s: %s", sink->name, g_strerror(cause));
    drop_all(sink);
}

/* True if all of `ready` went out. */
static bool write_ready(struct sink *sink) {
    while (sink->written < sink->ready->len) {
        const ssize_t count = outlet_write(&sink->outlet, sink->ready->str + sink->written,
                                           sink->ready->len - sink->written);
        if (count >= 0) {
            sink->written += (size_t)count;
        } else if (errno == EAGAIN) {
            sink->blocked = true;
            return false;
        } else if (errno != EINTR) {
            fail(sink, errno);
            return false;
        }
    }
    g_string_truncate(sink->ready, 0);
    sink->written = 0;
    return true;
}

static void pump(struct sink *sink) {
    sink->blocked = false;
    for (int slices = 0; write_ready(sink) && sink->parts.head && slices < TURN_SLICES; slices++) {
        struct part *part = g_queue_peek_head(&sink->parts);
        if (!part_step(part, sink->ready, &sink->error)) {
            drop_all(sink);
        } else if (part_done(part)) {
            part_free(g_queue_pop_head(&sink->parts));
        }
    }
}

void sink_wake(struct sink *sink) {
    evtimer_add(sink->timer, &(struct timeval){0});
}

static void schedule(struct sink *sink) {
    if (sink->blocked) {
        event_add(sink->writable, NULL);
    } else if (sink->parts.head || sink->ended) {
        sink_wake(sink);
    } else if (!evtimer_pending(sink->timer, NULL)) {
        const struct timeval delay = usec_to_timeval(BATCH_DELAY);
        evtimer_add(sink->timer, &delay);
    }
}

static void on_turn(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    struct sink *sink = data;
    pump(sink);
    if (!sink_idle(sink)) {
        schedule(sink);
    }
    if (sink->watch) {
        sink->watch(sink->watch_data);
    }
}

struct sink *sink_new(struct event_base *base, int fd, const char *name) {
    struct sink *sink = g_new(struct sink, 1);
    *sink = (struct sink){.name = g_strdup(name),
                          .fd = fd,
                          .outlet = outlet_open(fd),
                          .ready = g_string_new(NULL),
                          .give_up_at = USEC_NEVER};
    sink->timer = evtimer_new(base, on_turn, sink);
    sink->writable = event_new(base, sink->outlet.fd, EV_WRITE, on_turn, sink);
    return sink;
}

void sink_free(struct sink *sink) {
    drop_all(sink);
    event_free(sink->timer);
    event_free(sink->writable);
    outlet_close(&sink->outlet);
    g_string_free(sink->ready, TRUE);
    g_clear_error(&sink->error);
    g_free(sink->name);
    g_free(sink);
}

/* A part that is being read takes no more, so that its file goes once the reader has caught up. */
static void overflow(struct sink *sink, const char *data, size_t size) {
    struct part *tail = g_queue_peek_tail(&sink->parts);
    if (!tail || !sink->open_tail || part_started(tail)) {
        tail = part_new(PART_RAW, &(struct capture){0}, 0);
        g_queue_push_tail(&sink->parts, tail);
        sink->open_tail = true;
    }
    if (!part_append(tail, data, size, &sink->error)) {
        drop_all(sink);
    }
}

/* The cursor waits at the start of the status, which a narrowed window may have wrapped. */
void sink_erase_status(struct sink *sink) {
    if (sink->has_status && !sink->ended) {
        g_string_append(sink->ready, "\r\033[J");
        schedule(sink);
    }
    sink->has_status = false;
}

void sink_show_status(struct sink *sink, const char *text) {
    if (!sink->ended && !sink->mid_line && !sink->blocked && !sink->parts.head) {
        sink_erase_status(sink);
        g_string_append_printf(sink->ready, "%s\r", text);
        sink->has_status = true;
        pump(sink);
        schedule(sink);
    }
}

void sink_write(struct sink *sink, const char *data, size_t size) {
    if (sink->ended || size == 0) {
        return;
    }
    sink_erase_status(sink);
    sink->mid_line = data[size - 1] != '\n';
    if (sink_full(sink)) {
        overflow(sink, data, size);
    } else {
        g_string_append_len(sink->ready, data, (gssize)size);
    }
    if (!sink->blocked && (sink->ready->len >= BATCH_SIZE || sink->parts.head)) {
        pump(sink);
    }
    schedule(sink);
}

void sink_write_line(struct sink *sink, const char *line, size_t size) {
    if (sink->mid_line) {
        sink_write(sink, "\n", 1);
    }
    sink_write(sink, line, size);
}

void sink_write_part(struct sink *sink, struct part *part) {
    if (sink->ended) {
        part_free(part);
        return;
    }
    sink_erase_status(sink);
    g_queue_push_tail(&sink->parts, part);
    sink->open_tail = false;
    sink->mid_line = !part_ends_line(part);
    if (!sink->blocked) {
        pump(sink);
    }
    schedule(sink);
}

void sink_watch(struct sink *sink, sink_watch_fn *watch, void *data) {
    sink->watch = watch;
    sink->watch_data = data;
}

bool sink_full(const struct sink *sink) {
    return sink->parts.head || sink->ready->len >= READY_MAX;
}

bool sink_stalled(const struct sink *sink) {
    return sink->blocked && sink_full(sink);
}

bool sink_blocked(const struct sink *sink) {
    return sink->blocked;
}

bool sink_is_file(const struct sink *sink) {
    struct stat file;
    return fstat(sink->fd, &file) == 0 && S_ISREG(file.st_mode);
}

int sink_fd(const struct sink *sink) {
    return sink->fd;
}

const char *sink_name(const struct sink *sink) {
    return sink->name;
}

bool sink_delivered(const struct sink *sink) {
    return !sink->ended && sink_idle(sink);
}

bool sink_idle(const struct sink *sink) {
    return !sink->parts.head && sink->ready->len == 0;
}

const GError *sink_error(const struct sink *sink) {
    return sink->error;
}

void sink_flush(struct sink *sink) {
    if (!sink->blocked && !sink_idle(sink)) {
        pump(sink);
        schedule(sink);
    }
}

void sink_drain(struct sink *sink) {
    for (pump(sink); !sink_idle(sink); pump(sink)) {
        if (!sink->blocked) {
            continue;
        }
        const usec patience = sink->give_up_at - usec_now();
        if (patience <= 0) {
            drop_all(sink);
            return;
        }
        struct pollfd reader = {.fd = sink->outlet.fd, .events = POLLOUT};
        poll(&reader, 1, (int)MIN(usec_to_ms(patience), G_MAXINT));
    }
}

void sink_lose_patience(struct sink *sink) {
    const usec soon = usec_now() + LAST_PATIENCE;
    sink->give_up_at = MIN(sink->give_up_at, soon);
}

void sink_close(struct sink *sink) {
    sink_drain(sink);
    drop_all(sink);
    outlet_close(&sink->outlet);
    if (close(sink->fd) < 0 && !sink->error) {
        fail(sink, errno);
    }
}

void sink_mark_unemptied(struct sink *sink) {
    sink->unemptied = sink_is_file(sink);
}

void sink_empty_file(struct sink *sink) {
    if (sink->unemptied && ftruncate(sink->fd, 0) != 0) {
        fail(sink, errno);
        sink_wake(sink);
    }
    sink->unemptied = false;
}
