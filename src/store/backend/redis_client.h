/**
 * Gets one command at a time to the server that is in charge of its keys: it asks sentinels, logs
 * in, follows a cluster's redirections, and gives up when the time is up.
 */
#pragma once

#include "base/usec.h"
#include "store/backend/redis_link.h"
#include "store/backend/redis_server.h"

/** Borrowed for the life of the client. */
struct redis_client_options {
    struct event_base *base;
    const struct redis_url *url;
    struct redis_tls *tls; /**< NULL for none. */
    usec timeout;
};

/** `done` may start the next call, or free the client. */
struct redis_client_handlers {
    /** A call has ended, with `reply` or with `error`. The only error reply is NOSCRIPT. */
    void (*done)(const redisReply *reply, const GError *error, void *data);
    /** The connection was lost between calls, or a sentinel has reported a failover. */
    void (*lost)(void *data);
};

enum redis_call {
    REDIS_CALL_READ,
    REDIS_CALL_WRITE, /**< Not sent until the server has accepted the login and the database. */
    REDIS_CALL_BLOCK, /**< A write that may take for ever. */
};

struct redis_client;

struct redis_client *redis_client_new(const struct redis_client_options *options,
                                      const struct redis_client_handlers *handlers, void *data);
void redis_client_free(struct redis_client *client);

/** Send `words`, an array of GBytes that is taken. `done` is called once, and never from here. */
void redis_client_call(struct redis_client *client, enum redis_call kind, GPtrArray *words);

/**
 * While a cluster moves a slot, no node serves a command on several keys unless it has them all.
 * The call just made then sends `words`, which is taken, in its place.
 */
void redis_client_offer_fallback(struct redis_client *client, GPtrArray *words);

/** Whether the last call did so. */
bool redis_client_fell_back(const struct redis_client *client);

/** Abandon any call and connection, and send the next call to where `leader` is connected. */
void redis_client_follow(struct redis_client *client, const struct redis_client *leader);

const struct redis_server *redis_client_server(const struct redis_client *client);

/** Set `error` to say that the last reply is not what was asked for, and disconnect. */
void redis_client_reject_reply(struct redis_client *client, GError **error);
