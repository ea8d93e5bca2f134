#include "store/backend/redis_reply.h"

#define LOGIN_ADVICE " (check the user and password in the URL)"
#define ACL_ADVICE " (check the user's ACL against --redis-prefix and the manual)"

/* Any other error may pass. These are sought anywhere, since a script wraps the ones it meets. */
static const struct {
    const char *text;
    enum error_code code;
    const char *advice;
} lasting_errors[] = {
    {"in protected mode", ERROR_USAGE, ""},
    {"NOAUTH", ERROR_USAGE, " (give a password, as in redis://:PASSWORD@HOST)"},
    {"WRONGPASS", ERROR_USAGE, LOGIN_ADVICE},
    {"invalid password", ERROR_USAGE, LOGIN_ADVICE},
    {"AUTH", ERROR_USAGE, LOGIN_ADVICE},
    {"'auth'", ERROR_USAGE, LOGIN_ADVICE},
    {"NOPERM", ERROR_USAGE, ACL_ADVICE},
    {"ACL failure", ERROR_USAGE, ACL_ADVICE},
    {"user executing the script", ERROR_USAGE, ACL_ADVICE},
    {"DB index", ERROR_USAGE, " (check the database number in the URL)"},
    {"SELECT is not allowed", ERROR_USAGE, " (take the database number out of the URL)"},
    {"get-master-addr-by-name", ERROR_USAGE,
     " (it is not a sentinel; give a sentinel's address, or use redis://)"},
    {"unknown command", ERROR_USAGE, " (for a sentinel, use redis+sentinel://)"},
    {"WRONGTYPE", ERROR_STATE, " (something else uses ratelim's keys; see --redis-prefix)"},
};

const redisReply *redis_reply_at(const redisReply *reply, size_t index, int type) {
    const bool found = reply->type == REDIS_REPLY_ARRAY && index < reply->elements &&
                       reply->element[index]->type == type;
    return found ? reply->element[index] : NULL;
}

bool redis_reply_is_error(const redisReply *reply, const char *start) {
    return reply->type == REDIS_REPLY_ERROR && g_str_has_prefix(reply->str, start);
}

enum error_code redis_reply_classify(const redisReply *reply, const char **advice) {
    for (size_t i = 0; i < G_N_ELEMENTS(lasting_errors); i++) {
        if (strstr(reply->str, lasting_errors[i].text)) {
            *advice = lasting_errors[i].advice;
            return lasting_errors[i].code;
        }
    }
    *advice = "";
    return ERROR_STORE;
}

char *redis_reply_info(const redisReply *reply, const char *field) {
    g_autofree char *label = g_strconcat("\n", field, ":", NULL);
    const char *line = reply->type == REDIS_REPLY_STRING ? strstr(reply->str, label) : NULL;
    if (!line) {
        return NULL;
    }
    const char *value = line + strlen(label);
    return g_strndup(value, strcspn(value, "\r\n"));
}

bool redis_reply_redirect(const redisReply *reply, const struct redis_address *from,
                          struct redis_address *to) {
    const char *space = strrchr(reply->str, ' ');
    const char *colon = space ? strrchr(space, ':') : NULL;
    if (!colon) {
        return false;
    }
    g_autofree char *host = g_strndup(space + 1, (size_t)(colon - space - 1));
    return redis_address_set(to, *host ? host : from->host, colon + 1);
}

bool redis_reply_master(const redisReply *reply, struct redis_address *master) {
    const redisReply *host = redis_reply_at(reply, 0, REDIS_REPLY_STRING);
    const redisReply *port = redis_reply_at(reply, 1, REDIS_REPLY_STRING);
    return host && port && redis_address_set(master, host->str, port->str);
}

static void add_node(const redisReply *node, GArray *nodes) {
    const redisReply *host = redis_reply_at(node, 0, REDIS_REPLY_STRING);
    const redisReply *port = redis_reply_at(node, 1, REDIS_REPLY_INTEGER);
    g_autofree char *digits = port ? g_strdup_printf("%lld", port->integer) : NULL;
    struct redis_address address;
    if (!host || !port || !redis_address_set(&address, host->str, digits)) {
        return;
    }
    for (guint i = 0; i < nodes->len; i++) {
        const struct redis_address *known = &g_array_index(nodes, struct redis_address, i);
        if (known->port == address.port && g_str_equal(known->host, address.host)) {
            return;
        }
    }
    g_array_append_val(nodes, address);
}

void redis_reply_nodes(const redisReply *reply, GArray *nodes) {
    /* Each range is its first slot, its last slot, its master and then its replicas. */
    const redisReply *range;
    for (size_t i = 0; (range = redis_reply_at(reply, i, REDIS_REPLY_ARRAY)); i++) {
        for (size_t j = 2; j < range->elements; j++) {
            add_node(range->element[j], nodes);
        }
    }
}
