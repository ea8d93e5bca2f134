/** What the test server and the relay share: a loopback port, and a life that ends by itself. */
#pragma once

#include <event2/event.h>
#include <glib.h>

/** Receives a non-blocking socket and must close it. */
typedef void listener_accept_fn(struct event_base *base, int fd, void *context);

/** Apply the command line to `entries`, or exit with a message. */
void listener_parse_options(const GOptionEntry *entries, int argc, char **argv);

/**
 * Listen on a free port of 127.0.0.1, print the port on stdout, serve for `seconds` and exit.
 * Accepted sockets have SO_TIMESTAMPNS and TCP_NODELAY set.
 */
_Noreturn void listener_run(int seconds, listener_accept_fn *on_accept, void *context);
