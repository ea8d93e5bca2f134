#include "store/backend/redis_bell.h"

/* An alarm prompts an operation, which resumes the bell, which may fail again at once. */
#define ALARM_SPACING USEC_SECOND

struct redis_bell {
    struct redis_client *client;
    const struct redis_client *leader;
    GBytes *key;
    bool waiting;
    struct event *alarm;
    usec quiet_until;
    backend_bell_fn *sound;
    void *data;
};

static void wait_for_ring(struct redis_bell *bell) {
    GPtrArray *words = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_ptr_array_add(words, g_bytes_new_static("BLPOP", strlen("BLPOP")));
    g_ptr_array_add(words, g_bytes_ref(bell->key));
    g_ptr_array_add(words, g_bytes_new_static("0", 1));
    redis_client_call(bell->client, REDIS_CALL_BLOCK, words);
    bell->waiting = true;
}

static void on_lost(void *data) {
    struct redis_bell *bell = data;
    bell->waiting = false;
    redis_bell_alarm(bell);
}

static void on_done(const redisReply *reply, const GError *error, void *data) {
    struct redis_bell *bell = data;
    if (error || reply->type != REDIS_REPLY_ARRAY) {
        on_lost(bell);
        return;
    }
    wait_for_ring(bell);
    bell->sound(bell->data);
}

static void on_alarm(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    struct redis_bell *bell = data;
    bell->quiet_until = usec_now() + ALARM_SPACING;
    bell->sound(bell->data);
}

struct redis_bell *redis_bell_new(const struct redis_client_options *options,
                                  const struct redis_client *leader, const char *key,
                                  backend_bell_fn *sound, void *data) {
    static const struct redis_client_handlers handlers = {on_done, on_lost};
    struct redis_bell *bell = g_new0(struct redis_bell, 1);
    bell->client = redis_client_new(options, &handlers, bell);
    bell->leader = leader;
    bell->key = g_bytes_new(key, strlen(key));
    bell->alarm = evtimer_new(options->base, on_alarm, bell);
    bell->sound = sound;
    bell->data = data;
    redis_bell_resume(bell, false);
    return bell;
}

void redis_bell_free(struct redis_bell *bell) {
    redis_client_free(bell->client);
    event_free(bell->alarm);
    g_bytes_unref(bell->key);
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
