/**
 * Being woken through Redis: a connection of its own waits in BLPOP on a list that others push to.
 * Unlike a subscription, that needs no channel permission and keeps a ring until it is heard.
 */
#pragma once

#include "store/backend/backend.h"
#include "store/backend/redis_client.h"

struct redis_bell;

/**
 * Start to wait on `key`, and on the `roll_key` of redis_era.h, at the server that `leader` uses.
 * `leader` must outlive the bell.
 */
struct redis_bell *redis_bell_new(const struct redis_client_options *options,
                                  const struct redis_client *leader, const char *key,
                                  const char *roll_key, backend_bell_fn *sound, void *data);
void redis_bell_free(struct redis_bell *bell);

/** The leader has had an answer, so connect again if need be. `moved`: from another server. */
void redis_bell_resume(struct redis_bell *bell, bool moved);

/** A connection is lost, and with it perhaps a ring: sound soon. */
void redis_bell_alarm(struct redis_bell *bell);
