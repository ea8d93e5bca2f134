#include "listener.h"

#include <err.h>
#include <event2/listener.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#define BACKLOG 8192

struct handler {
    listener_accept_fn *on_accept;
    void *context;
};

static void accepted(struct evconnlistener *listener, int fd, G_GNUC_UNUSED struct sockaddr *peer,
                     G_GNUC_UNUSED int peer_size, void *context) {
    const struct handler *handler = context;
    handler->on_accept(evconnlistener_get_base(listener), fd, handler->context);
}

static void allow_many_connections(void) {
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
}

static struct event_base *new_precise_base(void) {
    struct event_config *config = event_config_new();
    event_config_set_flag(config, EVENT_BASE_FLAG_PRECISE_TIMER);
    struct event_base *base = event_base_new_with_config(config);
    event_config_free(config);
    return base;
}

void listener_parse_options(const GOptionEntry *entries, int argc, char **argv) {
    g_autoptr(GOptionContext) parser = g_option_context_new(NULL);
    GError *error = NULL;
    g_option_context_add_main_entries(parser, entries, NULL);
    if (!g_option_context_parse(parser, &argc, &argv, &error)) {
        errx(EXIT_FAILURE, "%s", error->message);
    }
}

void listener_run(int seconds, listener_accept_fn *on_accept, void *context) {
    signal(SIGPIPE, SIG_IGN);
    allow_many_connections();
    struct event_base *base = new_precise_base();
    struct handler handler = {on_accept, context};
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    struct evconnlistener *listener = evconnlistener_new_bind(
        base, accepted, &handler, LEV_OPT_CLOSE_ON_FREE, BACKLOG, (void *)&address, (int)size);
    if (!listener) {
        err(EXIT_FAILURE, "cannot listen");
    }

    /* Set here and inherited, so that bytes which come before accept() are stamped too. */
    const int fd = evconnlistener_get_fd(listener);
    const int on = 1;
    setsockopt(fd, SOL_SOCKET, SO_TIMESTAMPNS, &on, sizeof on);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);

    getsockname(fd, (void *)&address, &size);
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);

    event_base_loopexit(base, &(struct timeval){.tv_sec = seconds});
    event_base_dispatch(base);
    _Exit(EXIT_SUCCESS); /* Connections may be open, so there is nothing for a leak check to say. */
}
