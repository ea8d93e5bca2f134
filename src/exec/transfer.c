#include "exec/transfer.h"

#include "exec/transfer_internal.h"

#define DEFAULT_MAX_SIZE ((int64_t)4 << 30)
#define DEFAULT_SILENCE_LIMIT (10 * USEC_MINUTE)

static void post_news(struct transfer *transfer) {
    if (!transfer->progress.has_news) {
        transfer->progress.has_news = true;
        g_queue_push_tail_link(&transfer->transfers->news, &transfer->news_link);
    }
}

static void on_written(void *data) {
    struct transfer *transfer = data;
    transfer->progress.last_heard = transfer->exchange.state.written;
    post_news(transfer);
}

static void end_headers(struct transfer *transfer) {
    long status = 0;
    curl_easy_getinfo(transfer->request.easy, CURLINFO_RESPONSE_CODE, &status);
    if (status < 200) {
        limit_headers_reset(transfer->headers);
        return;
    }
    transfer->progress.outcome.http_status = (int)status;
    transfer->progress.last_heard = usec_now();
    limit_headers_read(transfer->headers, usec_unix(), &transfer->announcement);
    post_news(transfer);
}

static size_t on_header(char *line, size_t one G_GNUC_UNUSED, size_t size, void *data) {
    struct transfer *transfer = data;
    struct progress *progress = &transfer->progress;
    const struct exchange_state *state = &transfer->exchange.state;
    if (!progress->has_reply) {
        progress->has_reply = true;
        progress->last_heard = state->first_byte;
        dating_note_reply(transfer->transfers->context->dating, transfer->request.origin,
                          state->written, state->first_byte);
    }
    if (progress->outcome.http_status) {
        return size; /* A trailer. */
    }
    if (*line == '\r' || *line == '\n') {
        end_headers(transfer);
    } else {
        limit_headers_feed(transfer->headers, line, size);
    }
    return size;
}

static size_t on_body(char *bytes, size_t one G_GNUC_UNUSED, size_t size, void *data) {
    struct transfer *transfer = data;
    struct progress *progress = &transfer->progress;
    progress->last_heard = usec_now();
    if (progress->outcome.out.size + (int64_t)size > transfer->transfers->max_size ||
        job_has_overflowed(transfer->attempt.job, progress->outcome.out.size)) {
        exchange_cut(&transfer->exchange, CUT_TOO_LARGE);
    } else if (progress->error ||
               !capture_append(&progress->outcome.out, bytes, size, &progress->error)) {
        exchange_cut(&transfer->exchange, CUT_WRITE_FAILED);
    } else {
        return size;
    }
    return 0;
}

static void tell_arrival(struct transfer *transfer) {
    const struct attempt *attempt = &transfer->attempt;
    struct progress *progress = &transfer->progress;
    const struct exchange_state *state = &transfer->exchange.state;
    if (!state->written || progress->arrival_told) {
        return;
    }
    progress->arrival_told = true;
    usec at = state->written;
    if (state->is_new_connection) {
        evtimer_del(transfer->dating_timer);
        at = dating_of_request(transfer->transfers->context->dating, transfer->request.origin, at,
                               state->first_byte ? state->first_byte : usec_now());
    }
    if (attempt->callbacks->arrived) {
        attempt->callbacks->arrived(attempt->data, at);
    }
}

static void tell_answer(struct transfer *transfer) {
    const struct attempt *attempt = &transfer->attempt;
    struct progress *progress = &transfer->progress;
    if (progress->outcome.http_status && !progress->answer_told && attempt->callbacks->answered) {
        progress->answer_told = true;
        attempt->callbacks->answered(attempt->data, &transfer->announcement);
    }
}

static void tell_news(struct transfer *transfer) {
    const struct engine_context *context = transfer->transfers->context;
    struct progress *progress = &transfer->progress;
    const struct exchange_state *state = &transfer->exchange.state;
    const int status = progress->outcome.http_status;
    progress->has_news = false;
    /* A server may get to a new connection well after we have written to it. */
    if (state->is_new_connection && !state->first_byte && context->options.dating_cap) {
        engine_set_timer(transfer->dating_timer,
                         state->written + context->options.dating_cap - usec_now());
        return;
    }
    tell_arrival(transfer);
    if (status && !classify_may_refuse(context->classifier, status)) {
        tell_answer(transfer);
    }
}

static void transfer_free(struct transfer *transfer) {
    exchange_clear(&transfer->exchange);
    request_clear(&transfer->request);
    limit_headers_free(transfer->headers);
    event_free(transfer->silence_timer);
    event_free(transfer->dating_timer);
    g_free(transfer);
}

static void on_ended(void *data, CURLcode result) {
    struct transfer *transfer = data;
    struct progress *progress = &transfer->progress;
    evtimer_del(transfer->silence_timer);
    progress->outcome.duration = usec_now() - transfer->attempt.started;
    struct hop *next = transfer_judge(transfer, result);

    tell_arrival(transfer);
    tell_answer(transfer);
    const bool replied = progress->outcome.http_status != 0;
    struct ending ending = {
        .outcome = progress->outcome,
        .next = next,
        .announcement = replied ? &transfer->announcement : NULL,
        .date = replied ? limit_headers_date(transfer->headers) : NULL,
        .aborted = transfer->exchange.state.cut == CUT_ABORTED && result != CURLE_OK,
        .error = progress->error,
        .transfer = replied ? transfer : NULL,
    };
    transfer->attempt.callbacks->done(transfer->attempt.data, &ending);
    g_clear_error(&progress->error);
    /* A handle keeps traces of a failure, such as its count of dead connections. */
    if (result == CURLE_OK) {
        g_queue_push_head_link(&transfer->transfers->spare, &transfer->spare_link);
    } else {
        transfer_free(transfer);
    }
}

static void on_dropped(void *data) {
    struct transfer *transfer = data;
    outcome_clear(&transfer->progress.outcome);
    g_clear_error(&transfer->progress.error);
    transfer_free(transfer);
}

static void after_turn(void *data) {
    struct transfers *transfers = data;
    for (GList *link; (link = g_queue_pop_head_link(&transfers->news));) {
        tell_news(link->data);
    }
}

static usec silence_left(struct transfer *transfer) {
    struct progress *progress = &transfer->progress;
    const usec now = usec_now();
    curl_off_t uploaded = 0;
    curl_easy_getinfo(transfer->request.easy, CURLINFO_SIZE_UPLOAD_T, &uploaded);
    GBytes *body = transfer->attempt.job->body;
    /* An upload that is under way and has moved since we last looked is not silent. */
    if (body && uploaded > progress->uploaded && (size_t)uploaded < g_bytes_get_size(body)) {
        progress->uploaded = uploaded;
        progress->last_heard = now;
    }
    return progress->last_heard + transfer->transfers->silence_limit - now;
}

static void on_silence(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    struct transfer *transfer = data;
    const usec left = silence_left(transfer);
    if (left > 0) {
        engine_set_timer(transfer->silence_timer, left);
    } else {
        exchange_cut(&transfer->exchange, CUT_SILENCE);
    }
}

static void on_dating_cap(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    tell_arrival(data);
}

static struct transfer *transfer_new(struct transfers *transfers) {
    const struct engine_context *context = transfers->context;
    struct transfer *transfer = g_new(struct transfer, 1);
    *transfer = (struct transfer){
        .spare_link.data = transfer,
        .news_link.data = transfer,
        .transfers = transfers,
        .headers = limit_headers_new(),
        .silence_timer = evtimer_new(context->base, on_silence, transfer),
        .dating_timer = evtimer_new(context->base, on_dating_cap, transfer),
    };
    exchange_init(&transfer->exchange, transfers->exchanges, transfer);
    request_init(&transfer->request, transfer->exchange.easy, &context->options.http);
    return transfer;
}

void transfers_start(struct transfers *transfers, const struct attempt *attempt) {
    GList *spare = g_queue_pop_head_link(&transfers->spare);
    struct transfer *transfer = spare ? spare->data : transfer_new(transfers);
    transfer->attempt = *attempt;
    transfer->progress = (struct progress){.last_heard = attempt->started};
    limit_headers_reset(transfer->headers);
    request_prepare(&transfer->request, attempt->job, attempt->hop);
    transfer->repeatable = (attempt->hop && attempt->hop->as_get) ||
                           classify_is_repeatable(transfers->context->classifier, attempt->job,
                                                  transfer->request.method);
    request_choose_version(&transfer->request, transfer->repeatable);
    if (!attempt->timeout) {
        engine_set_timer(transfer->silence_timer, transfers->silence_limit);
    }
    exchange_start(&transfer->exchange, attempt->timeout);
}

void transfers_abort(struct transfers *transfers) {
    exchanges_abort(transfers->exchanges);
}

struct transfers *transfers_new(const struct engine_context *context) {
    static const struct exchange_hooks hooks = {.written = on_written,
                                                .header = on_header,
                                                .body = on_body,
                                                .ended = on_ended,
                                                .dropped = on_dropped,
                                                .after_turn = after_turn};
    const struct http_options *options = &context->options.http;
    struct transfers *transfers = g_new(struct transfers, 1);
    *transfers = (struct transfers){
        .context = context,
        .exchanges = exchanges_new(context->base, context->options.jobs, &hooks, transfers),
        .max_size = options->max_size ? options->max_size : DEFAULT_MAX_SIZE,
        .silence_limit = options->silence_limit ? options->silence_limit : DEFAULT_SILENCE_LIMIT,
    };
    return transfers;
}

void transfers_free(struct transfers *transfers) {
    for (GList *link; (link = g_queue_pop_head_link(&transfers->spare));) {
        transfer_free(link->data);
    }
    exchanges_free(transfers->exchanges);
    g_free(transfers);
}
