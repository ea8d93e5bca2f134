/** What a client knows of the server that answers it. All zeros is nothing. */
#pragma once

#include "base/usec.h"

#include <hiredis.h>
#include <stdbool.h>

struct redis_server {
    /** Differs whenever the last answer came, or may have come, from another server process. */
    uint64_t number;

    /* From the latest INFO. Many users may not run that, so each of these may be unknown. */
    char *run_id;
    bool is_alone; /**< It has said that it is not part of a cluster. */
    bool is_replica;
    bool was_replica;
    usec started_by; /**< The latest that it can have started, on our clock. */

    bool unproven;     /**< It has yet to answer a call since. */
    char *answered_by; /**< The name of the last one that did, if it has any. */
};

void redis_server_clear(struct redis_server *server);

/** Take in the reply to INFO on a new connection, which may be a refusal. */
void redis_server_meet(struct redis_server *server, const redisReply *info);

/** It has answered a call. `alias` names it if INFO did not, and may be NULL. */
void redis_server_note_answer(struct redis_server *server, const char *alias);

/** How long it has been a master, at least. */
usec redis_server_tenure(const struct redis_server *server);
