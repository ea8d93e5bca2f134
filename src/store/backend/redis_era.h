/**
 * Telling state that was lost from state that never was, for a process that has seen neither.
 *
 * An era is a time for which one server has kept an id's keys. It is a key of its own, which every
 * guarded swap checks, and which holds when the era opens, when it began, and the server's run id.
 * Whoever finds it missing or another server's begins a new one. That opens only after
 * BACKEND_RECESS if:
 *
 *   - the old one was another server's: a failover, or a restart from a snapshot;
 *   - the server may have only just started or taken over, and clients have yet to reconnect;
 *   - a client answers the roll call. A flush leaves them blocked on their bells, and so on the
 *     roll too. The call also wakes them, to put back what they know.
 *
 * Otherwise the id is new, and the era opens at once. A client that is still putting state back
 * moves the opening on.
 */
#pragma once

#include "store/backend/backend.h"
#include "store/backend/redis_server.h"

struct redis_era {
    char *key;
    char *roll_key;
    /** For the swap to check. Its `seen` is then whatever was found, until redis_era_adopt(). */
    struct cell cell;
    usec renew_at;
    GBytes *adopted; /**< NULL before the first. */
    uint64_t server; /**< The `number` of the server whose era that is. */
};

/** `stem` is what every key of the id starts with. */
void redis_era_init(struct redis_era *era, const char *stem);
void redis_era_clear(struct redis_era *era);

/** Set up `cell` for a swap. Now and then, one that `writes` also keeps the era from expiring. */
void redis_era_prepare(struct redis_era *era, bool writes, usec prolongs_to);

/** The command that brings a new era closer, or NULL if the one that was found will do. */
GPtrArray *redis_era_next_step(struct redis_era *era, const struct redis_server *server);

/** Take in the reply to that command, and its `time`. False if it makes no sense. */
bool redis_era_read_step(struct redis_era *era, const redisReply *reply, usec *time);

/** Go by the era that was found. If it is new or opens later, say so in `swap`. */
void redis_era_adopt(struct redis_era *era, const struct redis_server *server, struct swap *swap);
