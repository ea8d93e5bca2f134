/**
 * One transfer by libcurl, as a URL job and a built-in curl line both make it. It is dated from its
 * write, can be cut short, and is never sent a second time behind its owner's back.
 */
#pragma once

#include "base/usec.h"

#include <curl/curl.h>
#include <event2/event.h>
#include <glib.h>
#include <stdbool.h>

/** Why we, and not libcurl, ended an exchange. */
enum cut {
    CUT_NONE,
    CUT_TIMEOUT,
    CUT_SILENCE,
    CUT_ABORTED,
    CUT_RESEND, /**< A kept connection died, and libcurl was about to send the request again. */
    CUT_TOO_LARGE,
    CUT_WRITE_FAILED,
};

/** Each gets the exchange's owner. The first three may run inside libcurl, so must not call it. */
struct exchange_hooks {
    /** The first request has been written. Once, and before any of its reply. */
    void (*written)(void *owner);
    curl_write_callback header;
    curl_write_callback body;
    /** Once, unless it is dropped. The exchange may then be started again, or cleared. */
    void (*ended)(void *owner, CURLcode result);
    /** It was under way at exchanges_free(), and is to be cleared. */
    void (*dropped)(void *owner);
    /** libcurl has had a turn, and no `ended` of it has been called yet. Gets `data`; optional. */
    void (*after_turn)(void *data);
};

/** Those that share hooks and connections. */
struct exchanges;

struct exchange {
    CURL *easy;   /**< The owner sets the request's options. */
    bool follows; /**< The owner's word that a reply may lead to a further request. */

    /** Of the latest start. Times are 0 until they have come. */
    struct exchange_state {
        usec written;
        usec first_byte;
        bool is_new_connection;
        enum cut cut;
    } state;
    char message[CURL_ERROR_SIZE]; /**< libcurl's words for a failure, or empty. */

    struct exchanges *exchanges;
    void *owner;
    GList link;
    struct event *timer;
};

/** Up to `connections` are kept open. `hooks` is borrowed for its life. */
struct exchanges *exchanges_new(struct event_base *base, size_t connections,
                                const struct exchange_hooks *hooks, void *data);

/** Clear the idle ones first. */
void exchanges_free(struct exchanges *exchanges);

void exchanges_abort(struct exchanges *exchanges);

/** It must stay where it is until it is cleared. */
void exchange_init(struct exchange *exchange, struct exchanges *exchanges, void *owner);
void exchange_clear(struct exchange *exchange);

/** It begins on a later pass of the loop. A `timeout` of 0 is none. */
void exchange_start(struct exchange *exchange, usec timeout);

/** End it on a later pass of the loop, if libcurl has not by then. The first cause stands. */
void exchange_cut(struct exchange *exchange, enum cut cut);
