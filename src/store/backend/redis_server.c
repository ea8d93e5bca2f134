#include "store/backend/redis_server.h"

#include "store/backend/redis_reply.h"

void redis_server_clear(struct redis_server *server) {
    g_free(server->run_id);
    g_free(server->answered_by);
}

void redis_server_meet(struct redis_server *server, const redisReply *info) {
    g_autofree char *cluster = redis_reply_info(info, "cluster_enabled");
    g_autofree char *role = redis_reply_info(info, "role");
    g_autofree char *promoted_at = redis_reply_info(info, "second_repl_offset");
    server->is_alone = g_strcmp0(cluster, "0") == 0;
    server->is_replica = g_strcmp0(role, "slave") == 0;
    server->was_replica = promoted_at && !g_str_equal(promoted_at, "-1");

    /* It counts the ticks of a clock, so the first may have come at once. */
    g_autofree char *uptime = redis_reply_info(info, "uptime_in_seconds");
    const int64_t ticks = uptime ? g_ascii_strtoll(uptime, NULL, 10) : 0;
    server->started_by = usec_now() - (CLAMP(ticks, 1, INT32_MAX) - 1) * USEC_SECOND;

    g_free(server->run_id);
    server->run_id = redis_reply_info(info, "run_id");
    server->unproven = true;
}

/* A node that only redirects is no change of server: while a slot moves, every call passes one. */
void redis_server_note_answer(struct redis_server *server, const char *alias) {
    if (server->unproven) {
        const char *name = server->run_id ? server->run_id : alias;
        server->number += !name || g_strcmp0(name, server->answered_by) != 0;
        g_free(server->answered_by);
        server->answered_by = g_strdup(name);
        server->unproven = false;
    }
}

/* Redis does not say when it was promoted. */
usec redis_server_tenure(const struct redis_server *server) {
    return server->was_replica ? 0 : usec_now() - server->started_by;
}
