/** The URLs that --redis takes, and the addresses that servers give for each other. */
#pragma once

#include "base/error.h"

struct redis_address {
    char host[256]; /**< A name or an IP address; with port 0, the path of a Unix socket. */
    int port;
};

struct redis_url {
    GArray *addresses; /**< Of struct redis_address: the server, or else every sentinel. */
    char *master;      /**< The name that the sentinels know, or NULL without Sentinel. */
    char *user;        /**< NULL for the default user. */
    char *password;    /**< NULL if there is to be no login. */
    int database;
    bool tls;
};

/**
 * Parse one of these, where LOGIN is `[USER:]PASSWORD@` and `?db=DB` may stand for `/DB`:
 *
 *     redis://[LOGIN]HOST[:PORT][/DB]       also valkey:// and rediss://
 *     redis+sentinel://[LOGIN]HOST[:PORT][,HOST[:PORT]...]/MASTER[/DB]
 *     unix://[LOGIN]/PATH[?db=DB]
 *
 * The error, ERROR_USAGE, quotes nothing: any part of a malformed URL might be the password.
 */
struct redis_url *redis_url_parse(const char *text, GError **error);
void redis_url_free(struct redis_url *url);

/** Fails if `host` is empty or too long, or `port` is not the digits of a TCP port. */
bool redis_address_set(struct redis_address *address, const char *host, const char *port);

/** As shown in messages. Free it with g_free. */
char *redis_address_format(const struct redis_address *address);
