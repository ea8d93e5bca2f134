#include "store/backend/redis_bell.h"

#include "store/backend/redis_reply.h"
#include "store/backend/redis_words.h"

/* An alarm prompts an operation, which resumes the bell, which may fail again at once. */
#define ALARM_SPACING (BACKEND_RECESS / 3)

struct redis_bell {
    struct redis_client *client;
    const struct redis_client *leader;
    char *key;
    char *roll_key;
    bool waiting;
    struct event *alarm;
    usec quiet_until;
    backend_bell_fn *sound;
    void *data;
};

static GPtrArray *pop_words(const struct redis_bell *bell, bool with_roll) {
    GPtrArray *words = redis_words_new("BLPOP");
    redis_words_add(words, "%s", bell->key);
    if (with_roll) {
        redis_words_add(words, "%s", bell->roll_key);
    }
    redis_words_add(words, "0");
    return words;
}

static void wait_for_ring(struct redis_bell *bell) {
    redis_client_call(bell->client, REDIS_CALL_BLOCK, pop_words(bell, true));
    redis_client_offer_fallback(bell->client, pop_words(bell, false));
    bell->waiting = true;
}

static void on_lost(void *data) {
    struct redis_bell *bell = data;
    bell->waiting = false;
    redis_bell_alarm(bell);
}

static void on_done(const redisReply *reply, const GError *error, void *data) {
    struct redis_bell *bell = data;
    const redisReply *key = error ? NULL : redis_reply_at(reply, 0, REDIS_REPLY_STRING);
    if (!key) {
        on_lost(bell);
        return;
    }
    if (g_str_equal(key->str, bell->key)) {
        wait_for_ring(bell);
    } else {
        /* The roll's other tokens are for other clients, and the leader's next swap clears it. */
        bell->waiting = false;
    }
    bell->sound(bell->data);
}

static void on_alarm(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    struct redis_bell *bell = data;
    bell->quiet_until = usec_now() + ALARM_SPACING;
    bell->sound(bell->data);
}

struct redis_bell *redis_bell_new(const struct redis_client_options *options,
                                  const struct redis_client *leader, const char *key,
                                  const char *roll_key, backend_bell_fn *sound, void *data) {
    static const struct redis_client_handlers handlers = {on_done, on_lost};
    struct redis_bell *bell = g_new0(struct redis_bell, 1);
    bell->client = redis_client_new(options, &handlers, bell);
    bell->leader = leader;
    bell->key = g_strdup(key);
    bell->roll_key = g_strdup(roll_key);
    bell->alarm = evtimer_new(options->base, on_alarm, bell);
    bell->sound = sound;
    bell->data = data;
    redis_bell_resume(bell, false);
    return bell;
}

void redis_bell_free(struct redis_bell *bell) {
    redis_client_free(bell->client);
    event_free(bell->alarm);
    g_free(bell->key);
    g_free(bell->roll_key);
    g_free(bell);
}

void redis_bell_resume(struct redis_bell *bell, bool moved) {
    if (bell->waiting && moved) {
        on_lost(bell);
    }
    if (!bell->waiting) {
        redis_client_follow(bell->client, bell->leader);
        wait_for_ring(bell);
    }
}

void redis_bell_alarm(struct redis_bell *bell) {
    const struct timeval delay = usec_to_timeval(bell->quiet_until - usec_now());
    evtimer_add(bell->alarm, &delay);
}
