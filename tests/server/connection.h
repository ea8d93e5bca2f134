/** One client connection: requests in, replies out, in turn. It frees itself when it closes. */
#pragma once

#include "reply.h"
#include "request.h"

#include <event2/event.h>

struct connection_handler {
    /** Fill in `reply`. */
    void (*on_request)(const struct request *request, struct reply *reply, void *context);
    void *context;
    int in_flight; /**< Requests read and not yet wholly answered, over all connections. */
};

/** Serve `fd`. `handler` is a `struct connection_handler` that outlives the connection. */
void connection_open(struct event_base *base, int fd, void *handler);
