/** An HTTP/1.1 request, as far as the tests need one: a body has a Content-Length. */
#pragma once

#include "base/usec.h"

#include <event2/buffer.h>
#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

struct request {
    usec arrival; /**< When the kernel received its first bytes, as Unix time. */
    char *method;
    char *target;    /**< The path and query, as sent. */
    char *path;      /**< The target up to any '?'. */
    char *query;     /**< Points into `target`; empty if there is none. */
    json_t *headers; /**< By lower-case name; repeats are joined with ", ". */
    char *host;      /**< The Host header, in lower case and without its port. */
    GString *body;
};

/** Take a request line and headers from `input`; NULL while they are incomplete. */
struct request *request_read_head(struct evbuffer *input, usec arrival);

/** Take the body from `input`; false while it is incomplete. */
bool request_read_body(struct request *request, struct evbuffer *input);

/** The value of the header with this lower-case name, or "". */
const char *request_header(const struct request *request, const char *name);

/** The number that the query gives for `name`, or `fallback`. */
int64_t request_number(const struct request *request, const char *name, int64_t fallback);

/** A new JSON object that describes the request, for the log and for an echo. */
json_t *request_to_json(const struct request *request);

void request_free(struct request *request);
