#include "connection.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

struct connection {
    int fd;
    struct connection_handler *handler;
    struct event *readable, *writable, *timer;
    struct evbuffer *input, *output;
    usec arrival;            /**< Of the oldest bytes in `input`. */
    struct request *request; /**< Its body is still coming. */
    struct reply *reply;     /**< It is being sent. */
    bool more_pieces;
};

static void end_reply(struct connection *connection) {
    connection->handler->in_flight -= connection->reply != NULL;
    g_clear_pointer(&connection->reply, reply_free);
}

static void close_connection(struct connection *connection) {
    end_reply(connection);
    request_free(connection->request);
    event_free(connection->readable);
    event_free(connection->writable);
    event_free(connection->timer);
    evbuffer_free(connection->input);
    evbuffer_free(connection->output);
    close(connection->fd);
    g_free(connection);
}

static void send_piece_after(struct connection *connection, usec delay) {
    const struct timeval timeout = usec_to_timeval(delay);
    evtimer_add(connection->timer, &timeout);
}

static void answer_if_complete(struct connection *connection) {
    if (!connection->request) {
        connection->request = request_read_head(connection->input, connection->arrival);
    }
    struct request *request = connection->request;
    if (!request || !request_read_body(request, connection->input)) {
        return;
    }
    connection->reply = reply_new();
    connection->reply->head_only = g_str_equal(request->method, "HEAD");
    connection->handler->in_flight++;
    connection->handler->on_request(request, connection->reply, connection->handler->context);
    g_clear_pointer(&connection->request, request_free);
    send_piece_after(connection, connection->reply->delay);
}

static void on_writable(int fd, G_GNUC_UNUSED short events, void *context) {
    struct connection *connection = context;
    const bool broken = evbuffer_get_length(connection->output) > 0 &&
                        evbuffer_write(connection->output, fd) < 0 && errno != EAGAIN;
    const bool flushed = evbuffer_get_length(connection->output) == 0;
    if (broken || (flushed && !connection->more_pieces && connection->reply->fault)) {
        close_connection(connection);
    } else if (!flushed) {
        event_add(connection->writable, NULL);
    } else if (connection->more_pieces) {
        send_piece_after(connection, connection->reply->gap);
    } else {
        end_reply(connection);
        answer_if_complete(connection);
    }
}

static void on_piece_due(G_GNUC_UNUSED int fd, short events, void *context) {
    struct connection *connection = context;
    connection->more_pieces = reply_write_piece(connection->reply, connection->output);
    on_writable(connection->fd, events, connection);
}

/* The kernel's stamp does not move when this process is scheduled late. */
static usec arrival_of(struct msghdr *message) {
    const struct cmsghdr *control = CMSG_FIRSTHDR(message);
    if (!control || control->cmsg_type != SCM_TIMESTAMPNS) {
        return usec_unix(); /* Stamping starts a moment after the first socket asks for it. */
    }
    struct timespec stamp;
    memcpy(&stamp, CMSG_DATA(control), sizeof stamp);
    return stamp.tv_sec * USEC_SECOND + stamp.tv_nsec / 1000;
}

static void on_readable(int fd, G_GNUC_UNUSED short events, void *context) {
    struct connection *connection = context;
    char data[16384];
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct timespec))];
    struct msghdr message = {.msg_iov = &(struct iovec){data, sizeof data},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    const ssize_t size = recvmsg(fd, &message, 0);
    if (size < 0 && errno == EAGAIN) {
        return;
    }
    if (size <= 0) {
        close_connection(connection);
        return;
    }
    if (evbuffer_get_length(connection->input) == 0) {
        connection->arrival = arrival_of(&message);
    }
    evbuffer_add(connection->input, data, (size_t)size);
    if (!connection->reply) {
        answer_if_complete(connection);
    }
}

void connection_open(struct event_base *base, int fd, void *handler) {
    struct connection *connection = g_new(struct connection, 1);
    *connection = (struct connection){
        .fd = fd,
        .handler = handler,
        .readable = event_new(base, fd, EV_READ | EV_PERSIST, on_readable, connection),
        .writable = event_new(base, fd, EV_WRITE, on_writable, connection),
        .timer = evtimer_new(base, on_piece_due, connection),
        .input = evbuffer_new(),
        .output = evbuffer_new(),
    };
    event_add(connection->readable, NULL);
}
