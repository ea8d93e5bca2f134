#include "store/backend/redis_client.h"

#include "store/backend/redis_reply.h"

/* The timeout is counted in ticks, so that a stall of this process costs a call only one. */
#define TICKS 8
#define MOST_REDIRECTS 16
/* How soon to try again while the keys are on their way to another node. */
#define MIGRATION_PAUSE (10 * USEC_MS)

enum tag {
    TAG_IGNORED,
    TAG_MASTER,
    TAG_AUTH,
    TAG_SELECT,
    TAG_INFO,
    TAG_SLOTS,
    TAG_CALL
};

struct call {
    GPtrArray *words; /* NULL between calls. */
    GPtrArray *fallback;
    enum redis_call kind;
    bool sent;   /* On the present link, and not answered. */
    bool asking; /* After an ASK. */
    bool fell_back;
    int ticks;
    int sentinel_ticks; /* Spent on the present sentinel. */
    int redirects;
    guint seeds_tried;
};

struct redis_client {
    const struct redis_client_options *options;
    const struct redis_client_handlers *handlers;
    void *data;

    GArray *seeds; /* Where to start: the URL's addresses, then any other nodes of a cluster. */
    guint next_seed;
    struct redis_address address; /* Of the link, or of the last one. */
    bool directed;                /* The next link is to go to `address` rather than to a seed. */
    bool at_sentinel;
    struct redis_link *link;
    struct redis_link *watch; /* To the sentinel that named the master, for news of a failover. */
    bool superseded;          /* There was such news. */
    struct redis_server server;

    struct call call;
    struct event *proceed;
    struct event *tick;
};

static void set_timer(struct event *timer, usec delay) {
    const struct timeval time = usec_to_timeval(delay);
    evtimer_add(timer, &time);
}

static void disconnect(struct redis_client *client) {
    g_clear_pointer(&client->link, redis_link_close);
    client->call.sent = false;
}

static void end_call(struct redis_client *client) {
    g_clear_pointer(&client->call.words, g_ptr_array_unref);
    g_clear_pointer(&client->call.fallback, g_ptr_array_unref);
    evtimer_del(client->proceed);
    evtimer_del(client->tick);
}

static void blame(struct redis_client *client, enum error_code code, const char *cause,
                  GError **error) {
    g_autofree char *address = redis_address_format(&client->address);
    error_set(error, code, "%s at %s: %s", client->at_sentinel ? "Redis Sentinel" : "Redis",
              address, cause);
    disconnect(client);
}

static void fail(struct redis_client *client, enum error_code code, const char *cause) {
    g_autoptr(GError) error = NULL;
    blame(client, code, cause, &error);
    end_call(client);
    client->handlers->done(NULL, error, client->data);
}

/* For a failure that leaves the command certainly not run. */
static void try_next_seed(struct redis_client *client, enum error_code code, const char *cause) {
    if (client->call.seeds_tried >= client->seeds->len) {
        fail(client, code, cause);
        return;
    }
    disconnect(client);
    client->call.asking = false;
    set_timer(client->proceed, 0);
}

static void go_to(struct redis_client *client, const struct redis_address *address) {
    disconnect(client);
    client->address = *address;
    client->directed = true;
}

static void send_call(struct redis_client *client) {
    if (client->call.asking) {
        redis_link_sendf(client->link, TAG_IGNORED, "ASKING");
    }
    redis_link_send(client->link, TAG_CALL, client->call.words);
    client->call.sent = true;
}

static void on_refusal(struct redis_client *client, enum tag tag, const redisReply *reply) {
    const char *advice = NULL;
    const enum error_code code = redis_reply_classify(reply, &advice);
    /* A server that does not know AUTH quotes its arguments back. */
    const size_t shown = tag == TAG_AUTH ? strcspn(reply->str, "'`\"") : reply->len;
    g_autofree char *cause = g_strdup_printf("%.*s%s", (int)shown, reply->str, advice);
    if (tag == TAG_MASTER) {
        try_next_seed(client, code, cause);
    } else {
        fail(client, code, cause);
    }
}

/* After a planned failover the old master takes writes for some seconds, and loses them all. */
static void on_news(int tag G_GNUC_UNUSED, const redisReply *reply, void *data) {
    struct redis_client *client = data;
    if (redis_reply_at(reply, 2, REDIS_REPLY_STRING)) {
        client->superseded = true;
        client->handlers->lost(client->data);
    }
}

static void on_watch_lost(const GError *cause G_GNUC_UNUSED, bool connected G_GNUC_UNUSED,
                          void *data) {
    struct redis_client *client = data;
    g_clear_pointer(&client->watch, redis_link_close);
}

static void keep_watch(struct redis_client *client) {
    static const struct redis_link_handlers handlers = {on_news, on_watch_lost};
    g_clear_pointer(&client->watch, redis_link_close);
    client->watch = g_steal_pointer(&client->link);
    redis_link_set_handlers(client->watch, &handlers);
}

static void on_master(struct redis_client *client, const redisReply *reply) {
    struct redis_address master;
    if (reply->type == REDIS_REPLY_ERROR) {
        on_refusal(client, TAG_MASTER, reply);
    } else if (redis_reply_master(reply, &master)) {
        if (client->call.kind != REDIS_CALL_BLOCK) {
            keep_watch(client);
        }
        go_to(client, &master);
        set_timer(client->proceed, 0);
    } else {
        try_next_seed(client, ERROR_STORE, "it knows no master of the name in the URL");
    }
}

/* INFO ends the greeting, even for a user who may not run it. */
static void on_info(struct redis_client *client, const redisReply *reply) {
    if (reply->type == REDIS_REPLY_ERROR && !redis_reply_is_error(reply, "NOPERM") &&
        !redis_reply_is_error(reply, "ERR unknown command")) {
        on_refusal(client, TAG_INFO, reply);
        return;
    }
    redis_server_meet(&client->server, reply);
    if (client->server.is_alone && client->server.is_replica) {
        try_next_seed(client, ERROR_STORE, "it is a replica, not the master");
        return;
    }
    if (!client->server.is_alone && !client->options->url->master) {
        redis_link_sendf(client->link, TAG_SLOTS, "CLUSTER SLOTS");
    }
    if (!client->call.sent) {
        send_call(client);
    }
}

static void on_answer(struct redis_client *client, const redisReply *reply) {
    struct call *call = &client->call;
    call->sent = false;
    const bool ask = redis_reply_is_error(reply, "ASK ");
    struct redis_address target;
    if ((ask || redis_reply_is_error(reply, "MOVED ")) && call->redirects++ < MOST_REDIRECTS &&
        redis_reply_redirect(reply, &client->address, &target)) {
        call->asking = ask;
        go_to(client, &target);
        /* Nodes that point at each other need a moment to agree. */
        set_timer(client->proceed, call->redirects > 2 ? MIGRATION_PAUSE : 0);
    } else if (redis_reply_is_error(reply, "TRYAGAIN") && call->fallback) {
        g_ptr_array_unref(call->words);
        call->words = g_steal_pointer(&call->fallback);
        call->fell_back = true;
        /* The keys that are left may still be with the slot's old node. */
        call->asking = false;
        set_timer(client->proceed, 0);
    } else if (redis_reply_is_error(reply, "TRYAGAIN")) {
        set_timer(client->proceed, MIGRATION_PAUSE);
    } else if (reply->type == REDIS_REPLY_ERROR && !redis_reply_is_error(reply, "NOSCRIPT")) {
        on_refusal(client, TAG_CALL, reply);
    } else {
        /* While a slot moves, every call has a new link, so without INFO the address has to do. */
        g_autofree char *alias = call->asking ? redis_address_format(&client->address) : NULL;
        redis_server_note_answer(&client->server, alias);
        end_call(client);
        client->handlers->done(reply, NULL, client->data);
    }
}

static void on_reply(int tag, const redisReply *reply, void *data) {
    struct redis_client *client = data;
    switch ((enum tag)tag) {
    case TAG_IGNORED:
        break;
    case TAG_MASTER:
        on_master(client, reply);
        break;
    case TAG_AUTH:
    case TAG_SELECT:
        if (reply->type == REDIS_REPLY_ERROR) {
            on_refusal(client, (enum tag)tag, reply);
        }
        break;
    case TAG_INFO:
        on_info(client, reply);
        break;
    case TAG_SLOTS:
        redis_reply_nodes(reply, client->seeds);
        break;
    case TAG_CALL:
        on_answer(client, reply);
        break;
    }
}

static void on_lost(const GError *cause, bool connected, void *data) {
    struct redis_client *client = data;
    if (!client->call.words) {
        disconnect(client);
        client->handlers->lost(client->data);
    } else if (connected && client->call.sent) {
        fail(client, ERROR_STORE, cause->message);
    } else {
        try_next_seed(client, (enum error_code)cause->code, cause->message);
    }
}

static void log_in(struct redis_client *client, enum tag tag) {
    const struct redis_url *url = client->options->url;
    if (url->user) {
        redis_link_sendf(client->link, (int)tag, "AUTH %s %s", url->user, url->password);
    } else if (url->password) {
        redis_link_sendf(client->link, (int)tag, "AUTH %s", url->password);
    }
}

static void greet(struct redis_client *client) {
    const struct redis_url *url = client->options->url;
    if (client->at_sentinel) {
        /* A sentinel may share the master's password, or need none. */
        log_in(client, TAG_IGNORED);
        redis_link_sendf(client->link, TAG_MASTER, "SENTINEL get-master-addr-by-name %s",
                         url->master);
        redis_link_sendf(client->link, TAG_IGNORED, "SUBSCRIBE +promoted-slave +switch-master");
        return;
    }
    log_in(client, TAG_AUTH);
    if (url->database != 0) {
        redis_link_sendf(client->link, TAG_SELECT, "SELECT %d", url->database);
    }
    redis_link_sendf(client->link, TAG_INFO, "INFO");
    /* Behind a refused AUTH or SELECT, a write would run as the default user or in database 0. */
    if (client->call.kind == REDIS_CALL_READ || (!url->password && url->database == 0)) {
        send_call(client);
    }
}

static void on_proceed(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    static const struct redis_link_handlers handlers = {on_reply, on_lost};
    struct redis_client *client = data;
    if (client->superseded) {
        disconnect(client);
        client->superseded = client->directed = false;
    }
    if (client->link) {
        send_call(client);
        return;
    }
    client->at_sentinel = !client->directed && client->options->url->master;
    if (!client->directed) {
        /* Taking turns keeps a seed that hangs, or is out of date, from failing every call. */
        client->address = g_array_index(client->seeds, struct redis_address, client->next_seed);
        client->next_seed = (client->next_seed + 1) % client->seeds->len;
        client->call.seeds_tried++;
        client->call.sentinel_ticks = 0;
    }
    client->directed = false;

    g_autoptr(GError) error = NULL;
    client->link = redis_link_open(client->options->base, &client->address, client->options->tls,
                                   &handlers, client, &error);
    if (client->link) {
        greet(client);
    } else {
        try_next_seed(client, (enum error_code)error->code, error->message);
    }
}

static void on_tick(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    static const char silence[] = "no answer in time (see --store-timeout)";
    struct redis_client *client = data;
    struct call *call = &client->call;
    if (call->kind == REDIS_CALL_BLOCK && call->sent) {
        return;
    }
    set_timer(client->tick, client->options->timeout / TICKS);
    call->ticks++;
    call->sentinel_ticks++;
    if (client->link && redis_link_has_input(client->link)) {
        return;
    }
    if (call->ticks >= TICKS) {
        fail(client, ERROR_STORE, silence);
    } else if (client->link && client->at_sentinel && call->seeds_tried < client->seeds->len &&
               (guint)call->sentinel_ticks * client->seeds->len >= TICKS) {
        /* This sentinel has had its share of the time. */
        try_next_seed(client, ERROR_STORE, silence);
    }
}

struct redis_client *redis_client_new(const struct redis_client_options *options,
                                      const struct redis_client_handlers *handlers, void *data) {
    struct redis_client *client = g_new0(struct redis_client, 1);
    client->options = options;
    client->handlers = handlers;
    client->data = data;
    client->seeds = g_array_copy(options->url->addresses);
    client->proceed = evtimer_new(options->base, on_proceed, client);
    client->tick = evtimer_new(options->base, on_tick, client);
    return client;
}

void redis_client_free(struct redis_client *client) {
    disconnect(client);
    g_clear_pointer(&client->watch, redis_link_close);
    end_call(client);
    event_free(client->proceed);
    event_free(client->tick);
    g_array_unref(client->seeds);
    redis_server_clear(&client->server);
    g_free(client);
}

void redis_client_call(struct redis_client *client, enum redis_call kind, GPtrArray *words) {
    client->call = (struct call){.words = words, .kind = kind};
    set_timer(client->tick, client->options->timeout / TICKS);
    /* The loop polls first, so a connection that has been closed is replaced rather than used. */
    set_timer(client->proceed, 0);
}

void redis_client_offer_fallback(struct redis_client *client, GPtrArray *words) {
    client->call.fallback = words;
}

bool redis_client_fell_back(const struct redis_client *client) {
    return client->call.fell_back;
}

void redis_client_follow(struct redis_client *client, const struct redis_client *leader) {
    end_call(client);
    go_to(client, &leader->address);
    client->directed = leader->link && !leader->at_sentinel;
}

const struct redis_server *redis_client_server(const struct redis_client *client) {
    return &client->server;
}

void redis_client_reject_reply(struct redis_client *client, GError **error) {
    blame(client, ERROR_STORE, "its reply makes no sense", error);
}
