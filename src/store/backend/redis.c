#include "store/backend/redis.h"

#include "store/backend/redis_bell.h"
#include "store/backend/redis_era.h"
#include "store/backend/redis_reply.h"
#include "store/backend/redis_words.h"

#include <inttypes.h>

static const char swap_script[] = {
#include "src/store/backend/redis_swap.inc"
    0};

/* As a script, SCAN can name keys, which takes it to the right node of a cluster. */
static const char scan_script[] =
    "return redis.call('SCAN', ARGV[1], 'MATCH', ARGV[2], 'COUNT', 1000)";

struct redis_backend {
    struct backend backend;
    struct redis_url *url;
    struct redis_client_options options;
    struct redis_client *client;
    struct redis_bell *bell; /* NULL unless listening. */
    char *stem;              /* What every key of this id starts with. */
    struct redis_era era;
    char *swap_sha;
    uint64_t swap_server; /* Which server answered the last swap; 0 before the first. */

    /* The operation under way: `swap`, or else a listing. */
    struct swap *swap;
    bool sent_script;
    bool beginning_era; /* The swap has had its answer, and showed that a new one is needed. */
    GPtrArray *names;
    GHashTable *found;    /* SCAN may give a key twice. */
    uint64_t scan_server; /* Whose cursor was sent; 0 for a scan from the start. */
    backend_done_fn *done;
    void *data;
};

static GPtrArray *start_script(const char *verb, const char *script, size_t key_count) {
    GPtrArray *words = redis_words_new(verb);
    redis_words_add(words, "%s", script);
    redis_words_add(words, "%zu", key_count);
    return words;
}

static char *bell_key(const struct redis_backend *self, uint64_t client) {
    return g_strdup_printf("%sbell:%016" PRIx64, self->stem, client);
}

static void add_cell(GPtrArray *words, const struct cell *cell) {
    redis_words_add(words, "%d", cell->seen != NULL);
    redis_words_add_bytes(words, cell->seen, CELL_STAMP_SIZE);
    redis_words_add(words, "%" PRId64, cell->next ? MAX(usec_to_ms(cell->keep_for), 1) : 0);
    redis_words_add_bytes(words, cell->next, SIZE_MAX);
}

/* See redis_swap.lua for the layout. To the script, the era is one more cell. */
static GPtrArray *swap_words(const struct redis_backend *self, bool with_era) {
    const struct swap *swap = self->swap;
    const size_t cell_count = swap->cell_count + with_era;
    const size_t key_count = cell_count + swap->ring_count + with_era;
    GPtrArray *words = self->sent_script
                           ? start_script("EVAL", swap_script, MAX(key_count, 1))
                           : start_script("EVALSHA", self->swap_sha, MAX(key_count, 1));
    for (size_t i = 0; i < swap->cell_count; i++) {
        redis_words_add(words, "%scell:%s", self->stem, swap->cells[i]->name);
    }
    if (with_era) {
        redis_words_add(words, "%s", self->era.key);
    }
    for (size_t i = 0; i < swap->ring_count; i++) {
        g_autofree char *key = bell_key(self, swap->rings[i]);
        redis_words_add(words, "%s", key);
    }
    /* With no other key it takes the swap to the node whose clock counts, in a cluster. */
    if (with_era || key_count == 0) {
        redis_words_add(words, "%sslowest", self->stem);
    }

    redis_words_add(words, "%d", CELL_STAMP_SIZE);
    redis_words_add(words, "%zu", cell_count);
    redis_words_add(words, "%zu", swap->ring_count);
    redis_words_add(words, "%" PRId64, swap->round_trip);
    for (size_t i = 0; i < swap->cell_count; i++) {
        add_cell(words, swap->cells[i]);
    }
    if (with_era) {
        add_cell(words, &self->era.cell);
    }
    return words;
}

static void send_swap(struct redis_backend *self) {
    const struct swap *swap = self->swap;
    const bool writes = swap->ring_count > 0 || swap->round_trip > 0 || swap_stores(swap);
    redis_era_prepare(&self->era, writes, swap->prolongs_to);
    redis_client_call(self->client, writes ? REDIS_CALL_WRITE : REDIS_CALL_READ,
                      swap_words(self, swap->guarded));
    if (swap->guarded && !redis_client_server(self->client)->is_alone) {
        redis_client_offer_fallback(self->client, swap_words(self, false));
    }
}

static bool read_swap(struct redis_backend *self, const redisReply *reply) {
    struct swap *swap = self->swap;
    const redisReply *time = redis_reply_at(reply, 0, REDIS_REPLY_INTEGER);
    const redisReply *slowest = redis_reply_at(reply, 1, REDIS_REPLY_INTEGER);
    const redisReply *slowest_at = redis_reply_at(reply, 2, REDIS_REPLY_INTEGER);
    if (!time || !slowest || !slowest_at) {
        return false;
    }
    for (size_t i = 3; i < reply->elements; i += 2) {
        const redisReply *index = redis_reply_at(reply, i, REDIS_REPLY_INTEGER);
        const redisReply *value = redis_reply_at(reply, i + 1, REDIS_REPLY_STRING);
        if (!index || (size_t)index->integer >= swap->cell_count + swap->guarded) {
            return false;
        }
        struct cell *cell = (size_t)index->integer < swap->cell_count ? swap->cells[index->integer]
                                                                      : &self->era.cell;
        g_bytes_unref(cell->seen);
        cell->seen = value ? g_bytes_new(value->str, value->len) : NULL;
    }
    swap->time = time->integer;
    swap->slowest = slowest->integer;
    swap->slowest_at = slowest_at->integer;
    swap->committed = reply->elements == 3;
    swap->closed_for = 0;
    return true;
}

static void finish(struct redis_backend *self, bool moved) {
    if (self->bell) {
        redis_bell_resume(self->bell, moved);
    }
    self->done(NULL, self->data);
}

static void reject_reply(struct redis_backend *self) {
    g_autoptr(GError) error = NULL;
    redis_client_reject_reply(self->client, &error);
    self->done(error, self->data);
}

static void conclude_swap(struct redis_backend *self) {
    struct swap *swap = self->swap;
    const struct redis_server *server = redis_client_server(self->client);
    const bool saw_era = swap->guarded && !redis_client_fell_back(self->client);
    GPtrArray *step = saw_era ? redis_era_next_step(&self->era, server) : NULL;
    self->beginning_era = step != NULL;
    if (step) {
        redis_client_call(self->client, REDIS_CALL_WRITE, step);
        return;
    }
    const bool moved = self->swap_server != 0 && self->swap_server != server->number;
    self->swap_server = server->number;
    swap->restarted = moved;
    if (saw_era) {
        redis_era_adopt(&self->era, server, swap);
    }
    finish(self, moved);
}

static void on_swap_reply(struct redis_backend *self, const redisReply *reply) {
    if (redis_reply_is_error(reply, "NOSCRIPT") && !self->sent_script) {
        self->sent_script = true;
        send_swap(self);
    } else if (self->beginning_era ? redis_era_read_step(&self->era, reply, &self->swap->time)
                                   : read_swap(self, reply)) {
        conclude_swap(self);
    } else {
        reject_reply(self);
    }
}

static void send_scan(struct redis_backend *self, const char *cursor) {
    g_autoptr(GString) pattern = g_string_new(NULL);
    for (const char *c = self->stem; *c; c++) {
        g_string_append_printf(pattern, strchr("*?[\\", *c) ? "\\%c" : "%c", *c);
    }
    /* A cluster holds back a command on two absent keys while their slot is split over nodes. */
    GPtrArray *words = start_script("EVAL", scan_script, 2);
    redis_words_add(words, "%s", self->stem);
    redis_words_add(words, "%scell:", self->stem);
    redis_words_add(words, "%s", cursor);
    redis_words_add(words, "%scell:*", pattern->str);
    redis_client_call(self->client, REDIS_CALL_READ, words);
}

static void on_scan_reply(struct redis_backend *self, const redisReply *reply) {
    const redisReply *cursor = redis_reply_at(reply, 0, REDIS_REPLY_STRING);
    const redisReply *keys = redis_reply_at(reply, 1, REDIS_REPLY_ARRAY);
    if (!cursor || !keys) {
        reject_reply(self);
        return;
    }
    const redisReply *key;
    for (size_t i = 0; (key = redis_reply_at(keys, i, REDIS_REPLY_STRING)); i++) {
        const char *colon = strrchr(key->str, ':');
        if (colon && g_hash_table_add(self->found, g_strdup(colon + 1))) {
            g_ptr_array_add(self->names, g_strdup(colon + 1));
        }
    }

    const uint64_t server = redis_client_server(self->client)->number;
    if (self->scan_server != 0 && self->scan_server != server) {
        self->scan_server = 0;
        send_scan(self, "0");
    } else if (!g_str_equal(cursor->str, "0")) {
        self->scan_server = server;
        send_scan(self, cursor->str);
    } else {
        g_hash_table_remove_all(self->found);
        finish(self, false);
    }
}

static void on_done(const redisReply *reply, const GError *error, void *data) {
    struct redis_backend *self = data;
    if (error) {
        self->done(error, self->data);
    } else if (self->swap) {
        on_swap_reply(self, reply);
    } else {
        on_scan_reply(self, reply);
    }
}

static void on_lost(void *data) {
    const struct redis_backend *self = data;
    if (self->bell) {
        redis_bell_alarm(self->bell);
    }
}

static void start_swap(struct backend *backend, struct swap *swap, backend_done_fn *done,
                       void *data) {
    struct redis_backend *self = (struct redis_backend *)backend;
    self->swap = swap;
    self->sent_script = self->beginning_era = false;
    self->done = done;
    self->data = data;
    send_swap(self);
}

static void start_list(struct backend *backend, GPtrArray *names, backend_done_fn *done,
                       void *data) {
    struct redis_backend *self = (struct redis_backend *)backend;
    self->swap = NULL;
    self->names = names;
    self->scan_server = 0;
    self->done = done;
    self->data = data;
    g_hash_table_remove_all(self->found);
    send_scan(self, "0");
}

static void start_listening(struct backend *backend, uint64_t client, backend_bell_fn *bell,
                            void *data) {
    struct redis_backend *self = (struct redis_backend *)backend;
    g_autofree char *key = bell_key(self, client);
    self->bell = redis_bell_new(&self->options, self->client, key, self->era.roll_key, bell, data);
}

static void destroy(struct backend *backend) {
    struct redis_backend *self = (struct redis_backend *)backend;
    g_clear_pointer(&self->bell, redis_bell_free);
    redis_client_free(self->client);
    g_clear_pointer(&self->options.tls, redis_tls_free);
    redis_url_free(self->url);
    g_hash_table_unref(self->found);
    redis_era_clear(&self->era);
    g_free(self->swap_sha);
    g_free(self->stem);
    g_free(self);
}

/* A cluster keeps together the keys that agree in their first {...}, unless that is empty. */
static char *make_stem(const char *prefix, const char *id) {
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, id, -1);
    GString *stem = g_string_new(prefix);
    g_string_replace(stem, "{}", "%7B%7D", 0);
    g_string_append_printf(stem, ":{%.32s}:", hash);
    return g_string_free(stem, false);
}

struct backend *redis_backend_new(struct event_base *base, const char *url, const char *prefix,
                                  const char *id, usec timeout, GError **error) {
    static const struct backend_ops ops = {start_swap, start_list, start_listening, destroy};
    static const struct redis_client_handlers handlers = {on_done, on_lost};

    struct redis_url *parsed = redis_url_parse(url, error);
    if (!parsed) {
        return NULL;
    }
    const char *host = g_array_index(parsed->addresses, struct redis_address, 0).host;
    struct redis_tls *tls = parsed->tls ? redis_tls_new(host, error) : NULL;
    if (parsed->tls && !tls) {
        redis_url_free(parsed);
        return NULL;
    }
    struct redis_backend *self = g_new0(struct redis_backend, 1);
    self->backend.ops = &ops;
    self->url = parsed;
    self->options = (struct redis_client_options){base, parsed, tls, timeout};
    self->client = redis_client_new(&self->options, &handlers, self);
    self->stem = make_stem(prefix, id);
    redis_era_init(&self->era, self->stem);
    self->swap_sha = g_compute_checksum_for_string(G_CHECKSUM_SHA1, swap_script, -1);
    self->found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return &self->backend;
}
