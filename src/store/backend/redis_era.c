#include "store/backend/redis_era.h"

#include "store/backend/redis_reply.h"
#include "store/backend/redis_words.h"

#include <inttypes.h>

#define KEEP_FOR USEC_DAY
#define RENEW_EVERY USEC_MINUTE

static const char era_script[] = {
#include "src/store/backend/redis_era.inc"
    0};

/* As in the script. */
static const char calling[] = "calling";

/* What a client expects before it has adopted an era. No server has it, so nothing commits. */
static const char unknown[] = "unknown";

void redis_era_init(struct redis_era *era, const char *stem) {
    *era = (struct redis_era){
        .key = g_strconcat(stem, "era", NULL),
        .roll_key = g_strconcat(stem, "roll", NULL),
        .cell.keep_for = KEEP_FOR,
    };
}

void redis_era_clear(struct redis_era *era) {
    g_free(era->key);
    g_free(era->roll_key);
    g_bytes_unref(era->cell.seen);
    g_bytes_unref(era->cell.next);
    g_bytes_unref(era->adopted);
}

static char *text_of(GBytes *value) {
    return value ? g_strndup(g_bytes_get_data(value, NULL), g_bytes_get_size(value)) : NULL;
}

static usec opening_of(const char *text) {
    return g_ascii_strtoll(text, NULL, 10);
}

/* The part that stays the same for as long as the era lasts. */
static const char *identity_of(const char *text) {
    return strchr(text, ' ');
}

static GBytes *opening_no_sooner(GBytes *value, usec time) {
    g_autofree char *text = text_of(value);
    char *next = g_strdup_printf("%" PRId64 "%s", MAX(opening_of(text), time), identity_of(text));
    return g_bytes_new_take(next, strlen(next));
}

void redis_era_prepare(struct redis_era *era, bool writes, usec prolongs_to) {
    g_bytes_unref(era->cell.seen);
    era->cell.seen =
        era->adopted ? g_bytes_ref(era->adopted) : g_bytes_new_static(unknown, strlen(unknown));
    g_clear_pointer(&era->cell.next, g_bytes_unref);
    const usec now = usec_now();
    if (era->adopted && writes && (prolongs_to > 0 || now >= era->renew_at)) {
        era->cell.next = opening_no_sooner(era->adopted, prolongs_to);
        era->renew_at = now + RENEW_EVERY;
    }
}

/* Without INFO a client cannot tell whose era it is, and takes it as it finds it. */
static bool is_of_server(const char *text, const char *run_id) {
    const char *space = text ? strrchr(text, ' ') : NULL;
    return space && (!run_id || g_str_equal(space + 1, run_id));
}

GPtrArray *redis_era_next_step(struct redis_era *era, const struct redis_server *server) {
    /* Behind a proxy, clients may disagree on the run id: each judges an era by it only once. */
    const bool vetted = era->server == server->number;
    if (vetted && era->cell.seen && g_bytes_equal(era->cell.seen, era->adopted)) {
        return NULL;
    }
    const char *run_id = server->run_id;
    g_autofree char *text = text_of(era->cell.seen);
    if (is_of_server(text, vetted ? NULL : run_id)) {
        return NULL;
    }
    const bool calls_roll = !text || g_str_equal(text, calling);
    GPtrArray *words = redis_words_new("EVAL");
    redis_words_add(words, "%s", era_script);
    redis_words_add(words, "%d", 1 + calls_roll);
    redis_words_add(words, "%s", era->key);
    if (calls_roll) {
        redis_words_add(words, "%s", era->roll_key);
    }
    redis_words_add_bytes(words, era->cell.seen, SIZE_MAX);
    redis_words_add(words, "%s", run_id ? run_id : "");
    redis_words_add(words, "%d", redis_server_tenure(server) < BACKEND_RECESS);
    redis_words_add(words, "%" PRId64, BACKEND_RECESS);
    redis_words_add(words, "%" PRId64, usec_to_ms(KEEP_FOR));
    return words;
}

bool redis_era_read_step(struct redis_era *era, const redisReply *reply, usec *time) {
    const redisReply *now = redis_reply_at(reply, 0, REDIS_REPLY_INTEGER);
    const redisReply *value = redis_reply_at(reply, 1, REDIS_REPLY_STRING);
    if (!now) {
        return false;
    }
    *time = now->integer;
    g_bytes_unref(era->cell.seen);
    era->cell.seen = value ? g_bytes_new(value->str, value->len) : NULL;
    return true;
}

void redis_era_adopt(struct redis_era *era, const struct redis_server *server, struct swap *swap) {
    if (era->adopted && g_bytes_equal(era->cell.seen, era->adopted)) {
        era->server = server->number;
        return;
    }
    g_autofree char *text = text_of(era->cell.seen);
    if (is_of_server(text, NULL)) {
        g_autofree char *before = text_of(era->adopted);
        const usec opens_at = opening_of(text);
        swap->closed_for = CLAMP(opens_at, swap->time, swap->time + BACKEND_RECESS) - swap->time;
        swap->restarted |= before && !g_str_equal(identity_of(before), identity_of(text));
        g_bytes_unref(era->adopted);
        era->adopted = g_bytes_ref(era->cell.seen);
        era->server = server->number;
    }
}
