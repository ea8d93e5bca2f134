/** An HTTP server on the address that an option names, with bounds on what its clients can take. */
#pragma once

#include "base/error.h"
#include "base/usec.h"

#include <event2/http.h>

struct listen_limits {
    size_t header_size; /**< Bytes of a request's line and headers. */
    size_t body_size;
    usec idle;       /**< A connection that is silent for this long is closed. */
    int connections; /**< More wait in the kernel's queue. Each needs a descriptor. */
};

struct listener;

/**
 * Listen on `address`, where a bare port means 127.0.0.1 and port 0 any that is free.
 * NULL with ERROR_USAGE and a message that starts with `option`, such as "--listen".
 */
struct listener *listen_open(struct event_base *base, const char *option, const char *address,
                             const struct listen_limits *limits, GError **error);

/** Closes every connection too. */
void listen_close(struct listener *listener);

/** For setting callbacks on. The connections' close callbacks are taken. */
struct evhttp *listen_http(const struct listener *listener);

/** Where it listens, in numbers, such as "127.0.0.1:8080". */
const char *listen_name(const struct listener *listener);
