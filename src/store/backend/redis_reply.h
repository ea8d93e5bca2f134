/** Reading what Redis says about itself and about other servers. Any reply is safe to pass. */
#pragma once

#include "store/backend/redis_url.h"

#include <hiredis.h>

/** Element `index` of an array, if it is there and of that REDIS_REPLY_ type; otherwise NULL. */
const redisReply *redis_reply_at(const redisReply *reply, size_t index, int type);

/** Whether `reply` is an error that starts with `start`. */
bool redis_reply_is_error(const redisReply *reply, const char *start);

/** What kind of trouble an error reply is, and what to add to its text: advice, or "". */
enum error_code redis_reply_classify(const redisReply *reply, const char **advice);

/** The value of a field in the reply to INFO, or NULL. Free it with g_free. */
char *redis_reply_info(const redisReply *reply, const char *field);

/** Where a MOVED or ASK from the server at `from` points. */
bool redis_reply_redirect(const redisReply *reply, const struct redis_address *from,
                          struct redis_address *to);

/** The address in a sentinel's answer to get-master-addr-by-name. */
bool redis_reply_master(const redisReply *reply, struct redis_address *master);

/** Append the addresses in the reply to CLUSTER SLOTS that `nodes` lacks. */
void redis_reply_nodes(const redisReply *reply, GArray *nodes);
