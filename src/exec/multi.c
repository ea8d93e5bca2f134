#include "exec/multi.h"

#include "base/usec.h"

#include <glib.h>
#include <stdbool.h>
#include <unistd.h>

/*
 * libcurl drops a kept-alive socket after each reply and asks for it again with the next request.
 * Leaving it in the loop meanwhile saves two system calls a request. That is safe only for a socket
 * whose closing we hear of, which not all of libcurl's are.
 */
struct watch {
    struct event *event; /* NULL while the descriptor is not in the loop. */
    bool wanted;
    bool kept_alive;
};

/* libcurl looks through all of a handle's connections for each request, so no handle gets many. */
#define SHARD_TRANSFERS 128

struct shard {
    struct multi *multi;
    CURLM *handle;
    struct event *timer;
    int transfers;
};

struct multi {
    struct event_base *base;
    size_t connections;
    GPtrArray *shards;
    GHashTable *homes;     /* Easy handles to the shards that they are in. */
    struct shard *in_turn; /* The one that had the latest turn. */
    GArray *watches;       /* By descriptor. */
    multi_callback *after_turn;
    void *data;
};

static struct watch *watch_of(struct multi *multi, curl_socket_t fd) {
    if ((guint)fd >= multi->watches->len) {
        g_array_set_size(multi->watches, (guint)fd + 1);
    }
    return &g_array_index(multi->watches, struct watch, fd);
}

static void unwatch(void *data) {
    struct watch *watch = data;
    g_clear_pointer(&watch->event, event_free);
}

static void give_turn(struct shard *shard, curl_socket_t fd, int readiness) {
    struct multi *multi = shard->multi;
    int running;
    curl_multi_socket_action(shard->handle, fd, readiness, &running);
    multi->in_turn = shard;
    multi->after_turn(multi->data);
}

static void on_ready(evutil_socket_t fd, short what, void *data) {
    struct shard *shard = data;
    struct watch *watch = watch_of(shard->multi, fd);
    if (watch->wanted) {
        give_turn(shard, fd,
                  (what & EV_READ ? CURL_CSELECT_IN : 0) |
                      (what & EV_WRITE ? CURL_CSELECT_OUT : 0));
    } else {
        unwatch(watch);
    }
}

static void on_timer(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    give_turn(data, CURL_SOCKET_TIMEOUT, 0);
}

static bool is_kept_alive(CURL *easy, curl_socket_t fd) {
    curl_socket_t kept = CURL_SOCKET_BAD;
    curl_easy_getinfo(easy, CURLINFO_ACTIVESOCKET, &kept);
    return kept == fd;
}

static int change_watch(CURL *easy, curl_socket_t fd, int action, void *data,
                        void *socket_data G_GNUC_UNUSED) {
    struct shard *shard = data;
    struct watch *watch = watch_of(shard->multi, fd);
    watch->wanted = action != CURL_POLL_REMOVE;
    if (!watch->wanted) {
        watch->kept_alive = watch->kept_alive || is_kept_alive(easy, fd);
        if (!watch->kept_alive) {
            unwatch(watch);
        }
        return 0;
    }
    const short events = (short)(EV_PERSIST | (action & CURL_POLL_IN ? EV_READ : 0) |
                                 (action & CURL_POLL_OUT ? EV_WRITE : 0));
    if (!watch->event || event_get_events(watch->event) != events) {
        unwatch(watch);
        watch->event = event_new(shard->multi->base, fd, events, on_ready, shard);
        event_add(watch->event, NULL);
    }
    return 0;
}

static int close_socket(void *data, curl_socket_t fd) {
    struct watch *watch = watch_of(data, fd);
    unwatch(watch);
    *watch = (struct watch){0};
    return close(fd);
}

static int change_timer(CURLM *handle G_GNUC_UNUSED, long delay_ms, void *data) {
    const struct shard *shard = data;
    const struct timeval delay = usec_to_timeval(delay_ms * USEC_MS);
    return delay_ms < 0 ? evtimer_del(shard->timer) : evtimer_add(shard->timer, &delay);
}

static struct shard *add_shard(struct multi *multi) {
    CURLM *handle = curl_multi_init();
    if (!handle) {
        g_error("out of memory");
    }
    struct shard *shard = g_new(struct shard, 1);
    *shard = (struct shard){multi, handle, evtimer_new(multi->base, on_timer, shard), 0};
    curl_multi_setopt(handle, CURLMOPT_SOCKETFUNCTION, change_watch);
    curl_multi_setopt(handle, CURLMOPT_SOCKETDATA, shard);
    curl_multi_setopt(handle, CURLMOPT_TIMERFUNCTION, change_timer);
    curl_multi_setopt(handle, CURLMOPT_TIMERDATA, shard);
    curl_multi_setopt(handle, CURLMOPT_MAXCONNECTS, (long)MIN(multi->connections, SHARD_TRANSFERS));
    g_ptr_array_add(multi->shards, shard);
    return shard;
}

static void free_shard(void *data) {
    struct shard *shard = data;
    curl_multi_cleanup(shard->handle);
    event_free(shard->timer);
    g_free(shard);
}

struct multi *multi_new(struct event_base *base, size_t connections, multi_callback *after_turn,
                        void *data) {
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
        g_error("cannot initialise libcurl");
    }
    struct multi *multi = g_new(struct multi, 1);
    *multi = (struct multi){
        .base = base,
        .connections = connections,
        .shards = g_ptr_array_new_with_free_func(free_shard),
        .homes = g_hash_table_new(NULL, NULL),
        .watches = g_array_new(false, true, sizeof(struct watch)),
        .after_turn = after_turn,
        .data = data,
    };
    g_array_set_clear_func(multi->watches, unwatch);
    return multi;
}

void multi_free(struct multi *multi) {
    g_ptr_array_unref(multi->shards);
    curl_global_cleanup();
    g_hash_table_unref(multi->homes);
    g_array_unref(multi->watches);
    g_free(multi);
}

CURL *multi_new_easy(struct multi *multi) {
    CURL *easy = curl_easy_init();
    if (!easy) {
        g_error("out of memory");
    }
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_CLOSESOCKETFUNCTION, close_socket);
    curl_easy_setopt(easy, CURLOPT_CLOSESOCKETDATA, multi);
    return easy;
}

static struct shard *shard_with_room(struct multi *multi) {
    for (guint i = 0; i < multi->shards->len; i++) {
        struct shard *shard = multi->shards->pdata[i];
        if (shard->transfers < SHARD_TRANSFERS) {
            return shard;
        }
    }
    return add_shard(multi);
}

void multi_add(struct multi *multi, CURL *easy) {
    struct shard *shard = shard_with_room(multi);
    shard->transfers++;
    g_hash_table_insert(multi->homes, easy, shard);
    const CURLMcode result = curl_multi_add_handle(shard->handle, easy);
    if (result != CURLM_OK) {
        g_error("cannot start a transfer: %s", curl_multi_strerror(result));
    }
}

void multi_remove(struct multi *multi, CURL *easy) {
    void *home = NULL;
    if (g_hash_table_steal_extended(multi->homes, easy, NULL, &home)) {
        struct shard *shard = home;
        shard->transfers--;
        curl_multi_remove_handle(shard->handle, easy);
    }
}

void *multi_next_ended(struct multi *multi, CURLcode *result) {
    int left;
    const CURLMsg *message = curl_multi_info_read(multi->in_turn->handle, &left);
    char *owner = NULL;
    if (message) {
        *result = message->data.result;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &owner);
    }
    return owner;
}
