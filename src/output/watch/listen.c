#include "output/watch/listen.h"

#include <errno.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/listener.h>
#include <netdb.h>
#include <string.h>

#define PORT_MAX 65535

struct listener {
    struct evhttp *http;
    struct evconnlistener *socket; /**< Owned by `http`; NULL while that is being freed. */
    char *name;
    struct listen_limits limits;
    int connections;
    GQueue newcomers; /**< Bufferevents whose connections have no close callback yet. */
    struct event *greeting;
};

static const char *port_of(const char *address) {
    const char *colon = strrchr(address, ':');
    return colon ? colon + 1 : address;
}

/* Whether `text` has the form [HOST:]PORT, with an IPv6 HOST in brackets. */
static bool is_address(const char *text) {
    return g_regex_match_simple("^(([\\w.-]+|\\[[\\w:.%]+\\]):)?[0-9]+$", text,
                                G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
}

static char *host_of(const char *address) {
    const size_t length = (size_t)(port_of(address) - address);
    if (length == 0) {
        return g_strdup("127.0.0.1");
    }
    return *address == '[' ? g_strndup(address + 1, length - strlen("[]:"))
                           : g_strndup(address, length - strlen(":"));
}

static struct evconnlistener *bind_to(struct event_base *base, const char *address,
                                      GError **error) {
    if (!is_address(address) ||
        !g_ascii_string_to_unsigned(port_of(address), 10, 0, PORT_MAX, NULL, NULL)) {
        error_set(error, ERROR_USAGE,
                  "expected a port up to %d or HOST:PORT, as in 8080, 0.0.0.0:8080 or [::1]:8080",
                  PORT_MAX);
        return NULL;
    }
    g_autofree char *host = host_of(address);
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found = NULL;
    const int failure = getaddrinfo(host, port_of(address), &hints, &found);
    if (failure) {
        error_set(error, ERROR_USAGE, "cannot resolve %s: %s", host, gai_strerror(failure));
        return NULL;
    }
    struct evconnlistener *socket = evconnlistener_new_bind(
        base, NULL, NULL, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE,
        SOMAXCONN, found->ai_addr, (int)found->ai_addrlen);
    if (!socket) {
        error_set(error, ERROR_USAGE, "cannot listen there: %s", g_strerror(errno));
    }
    freeaddrinfo(found);
    return socket;
}

static char *name_of(struct evconnlistener *socket) {
    struct sockaddr_storage address;
    socklen_t size = sizeof address;
    char host[NI_MAXHOST] = "";
    char port[NI_MAXSERV] = "";
    getsockname(evconnlistener_get_fd(socket), (struct sockaddr *)&address, &size);
    getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    return g_strdup_printf(strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, port);
}

static void on_closed(struct evhttp_connection *connection G_GNUC_UNUSED, void *data) {
    struct listener *listener = data;
    if (listener->connections-- == listener->limits.connections && listener->socket) {
        evconnlistener_enable(listener->socket);
    }
}

/* libevent 2.1 shows a connection before its first request only as its bufferevent's argument. */
static void greet(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    struct listener *listener = data;
    struct bufferevent *stream = NULL;
    while ((stream = g_queue_pop_head(&listener->newcomers))) {
        void *connection = NULL;
        bufferevent_getcb(stream, NULL, NULL, NULL, &connection);
        if (connection) {
            evhttp_connection_set_closecb(connection, on_closed, listener);
        } else {
            on_closed(NULL, listener);
        }
        bufferevent_decref(stream);
    }
}

static struct bufferevent *on_accepted(struct event_base *base, void *data) {
    struct listener *listener = data;
    const struct listen_limits *limits = &listener->limits;
    struct bufferevent *stream = bufferevent_socket_new(base, -1, 0);
    /* Otherwise a client that sends requests and reads no replies fills the memory. */
    bufferevent_setwatermark(stream, EV_READ, 0, 2 * (limits->header_size + limits->body_size));
    bufferevent_incref(stream);
    g_queue_push_tail(&listener->newcomers, stream);
    event_active(listener->greeting, 0, 0);
    if (++listener->connections == limits->connections) {
        evconnlistener_disable(listener->socket);
    }
    return stream;
}

struct listener *listen_open(struct event_base *base, const char *option, const char *address,
                             const struct listen_limits *limits, GError **error) {
    struct evconnlistener *socket = bind_to(base, address, error);
    if (!socket) {
        g_prefix_error(error, "%s %s: ", option, address);
        return NULL;
    }
    struct listener *listener = g_new(struct listener, 1);
    *listener = (struct listener){.http = evhttp_new(base),
                                  .socket = socket,
                                  .name = name_of(socket),
                                  .limits = *limits,
                                  .greeting = event_new(base, -1, 0, greet, listener)};
    const struct timeval idle = usec_to_timeval(limits->idle);
    evhttp_set_timeout_tv(listener->http, &idle);
    evhttp_set_max_headers_size(listener->http, (ev_ssize_t)limits->header_size);
    evhttp_set_max_body_size(listener->http, (ev_ssize_t)limits->body_size);
    evhttp_set_bevcb(listener->http, on_accepted, listener);
    evhttp_bind_listener(listener->http, socket);
    return listener;
}

void listen_close(struct listener *listener) {
    listener->socket = NULL;
    greet(-1, 0, listener);
    evhttp_free(listener->http);
    event_free(listener->greeting);
    g_free(listener->name);
    g_free(listener);
}

struct evhttp *listen_http(const struct listener *listener) {
    return listener->http;
}

const char *listen_name(const struct listener *listener) {
    return listener->name;
}
