/** A slow link: relays TCP to another loopback port, delaying bytes each way. It prints its port.
 */
#include "base/usec.h"
#include "listener.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdbool.h>

struct settings {
    int port, delay_ms, jitter_ms, lifetime_s;
};

/** Bytes on their way. No bytes stand for the end of the stream. */
struct parcel {
    usec due;
    struct evbuffer *bytes;
};

/** One way of a link. */
struct lane {
    const struct settings *settings;
    struct bufferevent *source;
    struct lane *opposite; /**< Its source is where this lane delivers. */
    struct lane *link;     /**< Both lanes, as allocated. */
    GQueue parcels;
    struct event *timer;
};

static void parcel_free(void *data) {
    struct parcel *parcel = data;
    g_clear_pointer(&parcel->bytes, evbuffer_free);
    g_free(parcel);
}

static void close_link(struct lane *link) {
    for (struct lane *lane = link; lane < link + 2; lane++) {
        bufferevent_free(lane->source);
        event_free(lane->timer);
        g_queue_clear_full(&lane->parcels, parcel_free);
    }
    g_free(link);
}

static void wake_after(struct lane *lane, usec delay) {
    const struct timeval timeout = usec_to_timeval(delay);
    evtimer_add(lane->timer, &timeout);
}

/* Only the oldest parcel is looked at, so jitter never changes the order. */
static void deliver(G_GNUC_UNUSED int fd, G_GNUC_UNUSED short events, void *context) {
    struct lane *lane = context;
    struct evbuffer *output = bufferevent_get_output(lane->opposite->source);
    struct parcel *parcel;
    while ((parcel = g_queue_peek_head(&lane->parcels)) && parcel->bytes &&
           parcel->due <= usec_now()) {
        evbuffer_add_buffer(output, parcel->bytes);
        parcel_free(g_queue_pop_head(&lane->parcels));
    }
    if (!parcel) {
        return;
    }
    const usec wait = parcel->due - usec_now();
    const bool writing = evbuffer_get_length(output) > 0 &&
                         (bufferevent_get_enabled(lane->opposite->source) & EV_WRITE);
    if (parcel->bytes || wait > 0) {
        wake_after(lane, wait);
    } else if (writing) {
        wake_after(lane, USEC_MS);
    } else {
        close_link(lane->link);
    }
}

static void post(struct lane *lane, struct evbuffer *bytes) {
    const struct settings *settings = lane->settings;
    const double ms = settings->delay_ms + g_random_double() * settings->jitter_ms;
    const usec delay = (usec)(ms * USEC_MS);
    struct parcel *parcel = g_new(struct parcel, 1);
    *parcel = (struct parcel){usec_now() + delay, bytes};
    if (g_queue_is_empty(&lane->parcels)) {
        wake_after(lane, delay);
    }
    g_queue_push_tail(&lane->parcels, parcel);
}

static void on_bytes(struct bufferevent *source, void *lane) {
    struct evbuffer *bytes = evbuffer_new();
    bufferevent_read_buffer(source, bytes);
    post(lane, bytes);
}

static void on_event(G_GNUC_UNUSED struct bufferevent *source, short events, void *lane) {
    if (events & (BEV_EVENT_EOF | BEV_EVENT_ERROR)) {
        post(lane, NULL);
    }
}

static void open_link(struct event_base *base, int client, void *context) {
    const struct settings *settings = context;
    const int fds[2] = {client, socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0)};
    setsockopt(fds[1], IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    struct lane *link = g_new(struct lane, 2);
    for (int i = 0; i < 2; i++) {
        link[i] = (struct lane){
            .settings = settings,
            .source = bufferevent_socket_new(base, fds[i], BEV_OPT_CLOSE_ON_FREE),
            .opposite = &link[1 - i],
            .link = link,
            .timer = evtimer_new(base, deliver, &link[i]),
        };
        bufferevent_setcb(link[i].source, on_bytes, NULL, on_event, &link[i]);
        bufferevent_enable(link[i].source, EV_READ);
    }
    const struct sockaddr_in address = {.sin_family = AF_INET,
                                        .sin_port = htons((uint16_t)settings->port),
                                        .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    if (bufferevent_socket_connect(link[1].source, (const void *)&address, sizeof address) < 0) {
        close_link(link);
    }
}

int main(int argc, char **argv) {
    struct settings settings = {.lifetime_s = 120};
    const GOptionEntry entries[] = {
        {"to", 0, 0, G_OPTION_ARG_INT, &settings.port, "The port to relay to", "PORT"},
        {"delay", 0, 0, G_OPTION_ARG_INT, &settings.delay_ms, "Least delay, each way", "MS"},
        {"jitter", 0, 0, G_OPTION_ARG_INT, &settings.jitter_ms, "Most delay on top", "MS"},
        {"lifetime", 0, 0, G_OPTION_ARG_INT, &settings.lifetime_s, "Default 120", "SECONDS"},
        {0},
    };
    listener_parse_options(entries, argc, argv);
    listener_run(settings.lifetime_s, open_link, &settings);
}
