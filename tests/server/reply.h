/** What to answer, and in what manner. */
#pragma once

#include "base/usec.h"

#include <event2/buffer.h>
#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

enum reply_fault {
    REPLY_WHOLE,
    REPLY_DROP,    /**< Close the connection without a word. */
    REPLY_HALF,    /**< Close it half way through the body. */
    REPLY_ENDLESS, /**< Repeat the body for as long as the client listens. */
};

struct reply {
    int status;
    GString *headers; /**< Whole lines. */
    GString *body;
    enum reply_fault fault;
    usec delay;    /**< Before the first byte. */
    size_t pieces; /**< The body leaves in this many parts, */
    usec gap;      /**< this far apart. */
    bool head_only;
    size_t pieces_sent;
};

/** An empty 200. */
struct reply *reply_new(void);

/** Add a header line, given without its line end. It overrides a default Date or Content-Type. */
void reply_header(struct reply *reply, const char *format, ...) G_GNUC_PRINTF(2, 3);

/** Make `value`, which is taken, the body. */
void reply_json(struct reply *reply, json_t *value);

/** Append the next piece to `output`, after the head if it is the first. False after the last. */
bool reply_write_piece(struct reply *reply, struct evbuffer *output);

void reply_free(struct reply *reply);
