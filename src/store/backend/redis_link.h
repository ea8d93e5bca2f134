/** One connection to one server: hiredis, with a single way to fail and a safe way to close. */
#pragma once

#include "store/backend/redis_tls.h"
#include "store/backend/redis_url.h"

#include <event2/event.h>

/** Either may close the link. */
struct redis_link_handlers {
    /** `tag` is the one that the command was sent with. `reply` is borrowed. */
    void (*reply)(int tag, const redisReply *reply, void *data);
    /**
     * Nothing follows this. Unless `connected`, no command can have reached the server. `cause` is
     * ERROR_USAGE for a certificate that is not trusted, and otherwise ERROR_STORE.
     */
    void (*lost)(const GError *cause, bool connected, void *data);
};

struct redis_link;

/**
 * Start to connect, with TLS unless `tls` is NULL; commands can be sent at once. Looking up a name
 * blocks. On failure `error` is a cause such as `lost` is given.
 */
struct redis_link *redis_link_open(struct event_base *base, const struct redis_address *address,
                                   struct redis_tls *tls,
                                   const struct redis_link_handlers *handlers, void *data,
                                   GError **error);

/** Call these handlers from now on. */
void redis_link_set_handlers(struct redis_link *link, const struct redis_link_handlers *handlers);

/** No handler is called from now on. */
void redis_link_close(struct redis_link *link);

/** Send a command given in hiredis's format, in which a `%s` is one whole argument. */
void redis_link_sendf(struct redis_link *link, int tag, const char *format, ...);

/** Send a command given as an array of GBytes. */
void redis_link_send(struct redis_link *link, int tag, const GPtrArray *words);

/** Whether something has arrived that the event loop has yet to read. */
bool redis_link_has_input(const struct redis_link *link);
