#include "exec/exchange.h"

#include "exec/engine.h"
#include "exec/multi.h"

struct exchanges {
    struct event_base *base;
    struct multi *multi;
    const struct exchange_hooks *hooks;
    void *data;
    GQueue running;
    struct exchange *sending; /* The latest to begin its request in this turn of libcurl's. */
};

/*
 * libcurl only says that it is about to send, and a busy machine may hold it up from there. So the
 * time is taken when it next hands control back.
 */
static void confirm_written(struct exchanges *exchanges) {
    struct exchange *exchange = g_steal_pointer(&exchanges->sending);
    if (exchange) {
        exchange->state.written = usec_now();
        exchanges->hooks->written(exchange->owner);
    }
}

/* libcurl comes here a second time when a kept connection died, to send even a POST again. */
static int on_sending(void *data, char *server G_GNUC_UNUSED, char *local G_GNUC_UNUSED,
                      int server_port G_GNUC_UNUSED, int local_port G_GNUC_UNUSED) {
    struct exchange *exchange = data;
    struct exchange_state *state = &exchange->state;
    confirm_written(exchange->exchanges);
    if (state->written && !(exchange->follows && state->first_byte)) {
        exchange_cut(exchange, CUT_RESEND);
    }
    if (state->cut != CUT_NONE) {
        return CURL_PREREQFUNC_ABORT;
    }
    if (!state->written) {
        long connections_made = 0;
        curl_easy_getinfo(exchange->easy, CURLINFO_NUM_CONNECTS, &connections_made);
        state->is_new_connection = connections_made > 0;
        exchange->exchanges->sending = exchange;
    }
    return CURL_PREREQFUNC_OK;
}

static size_t on_header(char *line, size_t one, size_t size, void *data) {
    struct exchange *exchange = data;
    struct exchange_state *state = &exchange->state;
    confirm_written(exchange->exchanges);
    /* What comes before the request is written is a proxy's. */
    if (state->written && !state->first_byte) {
        state->first_byte = usec_now();
    }
    return exchange->exchanges->hooks->header(line, one, size, exchange->owner);
}

static void withdraw(struct exchange *exchange) {
    g_queue_unlink(&exchange->exchanges->running, &exchange->link);
    multi_remove(exchange->exchanges->multi, exchange->easy);
    evtimer_del(exchange->timer);
}

static void end(struct exchange *exchange, CURLcode result) {
    withdraw(exchange);
    exchange->exchanges->hooks->ended(exchange->owner, result);
}

static void after_turn(void *data) {
    struct exchanges *exchanges = data;
    confirm_written(exchanges);
    if (exchanges->hooks->after_turn) {
        exchanges->hooks->after_turn(exchanges->data);
    }
    CURLcode result = CURLE_OK;
    for (struct exchange *ended; (ended = multi_next_ended(exchanges->multi, &result));) {
        end(ended, result);
    }
}

static void on_timer(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    struct exchange *exchange = data;
    if (exchange->state.cut == CUT_NONE) {
        exchange->state.cut = CUT_TIMEOUT;
    }
    end(exchange, CURLE_ABORTED_BY_CALLBACK);
}

void exchange_init(struct exchange *exchange, struct exchanges *exchanges, void *owner) {
    CURL *easy = multi_new_easy(exchanges->multi);
    *exchange = (struct exchange){
        .easy = easy,
        .exchanges = exchanges,
        .owner = owner,
        .link.data = exchange,
        .timer = evtimer_new(exchanges->base, on_timer, exchange),
    };
    curl_easy_setopt(easy, CURLOPT_PRIVATE, exchange);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, exchange->message);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, on_sending);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, exchange);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, exchange);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, exchanges->hooks->body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, owner);
}

void exchange_clear(struct exchange *exchange) {
    curl_easy_cleanup(exchange->easy);
    event_free(exchange->timer);
}

void exchange_start(struct exchange *exchange, usec timeout) {
    exchange->state = (struct exchange_state){0};
    if (timeout) {
        engine_set_timer(exchange->timer, timeout);
    }
    g_queue_push_tail_link(&exchange->exchanges->running, &exchange->link);
    multi_add(exchange->exchanges->multi, exchange->easy);
}

void exchange_cut(struct exchange *exchange, enum cut cut) {
    if (exchange->state.cut == CUT_NONE) {
        exchange->state.cut = cut;
        engine_set_timer(exchange->timer, 0);
    }
}

struct exchanges *exchanges_new(struct event_base *base, size_t connections,
                                const struct exchange_hooks *hooks, void *data) {
    struct exchanges *exchanges = g_new(struct exchanges, 1);
    *exchanges = (struct exchanges){
        .base = base,
        .multi = multi_new(base, connections, after_turn, exchanges),
        .hooks = hooks,
        .data = data,
    };
    return exchanges;
}

void exchanges_free(struct exchanges *exchanges) {
    for (struct exchange *exchange; (exchange = g_queue_peek_head(&exchanges->running));) {
        withdraw(exchange);
        exchanges->hooks->dropped(exchange->owner);
    }
    multi_free(exchanges->multi);
    g_free(exchanges);
}

void exchanges_abort(struct exchanges *exchanges) {
    for (const GList *link = exchanges->running.head; link; link = link->next) {
        exchange_cut(link->data, CUT_ABORTED);
    }
}
