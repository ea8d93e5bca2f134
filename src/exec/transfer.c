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

/* A busy machine may hold us up between saying that we send and doing it, so take the time after.
 */
static void confirm_sent(struct transfers *transfers, usec now) {
    if (transfers->sending) {
        transfers->sending->progress.written = now;
        transfers->sending = NULL;
    }
}

/* libcurl comes here a second time when a kept connection died, to send even a POST again. */
static int on_sending(void *data, char *server G_GNUC_UNUSED, char *local G_GNUC_UNUSED,
                      int server_port G_GNUC_UNUSED, int local_port G_GNUC_UNUSED) {
    struct transfer *transfer = data;
    struct progress *progress = &transfer->progress;
    if (progress->written && progress->cut == CUT_NONE) {
        progress->cut = CUT_RESEND;
    }
    if (progress->cut != CUT_NONE) {
        return CURL_PREREQFUNC_ABORT;
    }
    long connections_made = 0;
    curl_easy_getinfo(transfer->request.easy, CURLINFO_NUM_CONNECTS, &connections_made);
    progress->new_connection = connections_made > 0;
    progress->written = progress->last_heard = usec_now();
    confirm_sent(transfer->transfers, progress->written);
    transfer->transfers->sending = transfer;
    post_news(transfer);
    return CURL_PREREQFUNC_OK;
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
    if (!progress->first_byte) {
        progress->first_byte = progress->last_heard = usec_now();
        confirm_sent(transfer->transfers, progress->first_byte);
        dating_note_reply(transfer->transfers->context->dating, transfer->request.origin,
                          progress->first_byte - progress->written);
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
        progress->cut = CUT_TOO_LARGE;
    } else if (progress->error ||
               !capture_append(&progress->outcome.out, bytes, size, &progress->error)) {
        progress->cut = CUT_WRITE_FAILED;
    } else {
        return size;
    }
    return 0;
}

static void tell_arrival(struct transfer *transfer) {
    const struct attempt *attempt = &transfer->attempt;
    struct progress *progress = &transfer->progress;
    if (!progress->written || progress->arrival_told) {
        return;
    }
    progress->arrival_told = true;
    usec at = progress->written;
    if (progress->new_connection) {
        evtimer_del(transfer->dating_timer);
        at = dating_of_request(transfer->transfers->context->dating, transfer->request.origin, at,
                               progress->first_byte ? progress->first_byte : usec_now());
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
    const int status = progress->outcome.http_status;
    progress->has_news = false;
    /* A server may get to a new connection well after we have written to it. */
    if (progress->new_connection && !progress->first_byte && context->options.dating_cap) {
        engine_set_timer(transfer->dating_timer,
                         progress->written + context->options.dating_cap - usec_now());
        return;
    }
    tell_arrival(transfer);
    if (status && !classify_may_refuse(context->classifier, status)) {
        tell_answer(transfer);
    }
}

static void transfer_free(struct transfer *transfer) {
    request_clear(&transfer->request);
    limit_headers_free(transfer->headers);
    event_free(transfer->timer);
    event_free(transfer->dating_timer);
    g_free(transfer);
}

static void finish(struct transfer *transfer, CURLcode result) {
    struct transfers *transfers = transfer->transfers;
    struct progress *progress = &transfer->progress;
    g_queue_unlink(&transfers->running, &transfer->link);
    evtimer_del(transfer->timer);
    progress->outcome.duration = usec_now() - transfer->attempt.started;
    struct hop *next = transfer_judge(transfer, result);
    multi_remove(transfers->multi, transfer->request.easy);

    tell_arrival(transfer);
    tell_answer(transfer);
    const bool replied = progress->outcome.http_status != 0;
    struct ending ending = {
        .outcome = progress->outcome,
        .next = next,
        .announcement = replied ? &transfer->announcement : NULL,
        .date = replied ? limit_headers_date(transfer->headers) : NULL,
        .aborted = progress->cut == CUT_ABORTED && result != CURLE_OK,
        .error = progress->error,
        .transfer = replied ? transfer : NULL,
    };
    transfer->attempt.callbacks->done(transfer->attempt.data, &ending);
    g_clear_error(&progress->error);
    /* A handle keeps traces of a failure, such as its count of dead connections. */
    if (result == CURLE_OK) {
        g_queue_push_head_link(&transfers->spare, &transfer->link);
    } else {
        transfer_free(transfer);
    }
}

static void after_turn(void *data) {
    struct transfers *transfers = data;
    if (transfers->sending) {
        confirm_sent(transfers, usec_now());
    }
    for (GList *link; (link = g_queue_pop_head_link(&transfers->news));) {
        tell_news(link->data);
    }
    CURLcode result = CURLE_OK;
    for (struct transfer *ended; (ended = multi_next_ended(transfers->multi, &result));) {
        finish(ended, result);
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

static void on_timer(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    struct transfer *transfer = data;
    if (transfer->progress.cut == CUT_NONE) {
        const usec left = transfer->attempt.timeout ? 0 : silence_left(transfer);
        if (left > 0) {
            engine_set_timer(transfer->timer, left);
            return;
        }
        transfer->progress.cut = transfer->attempt.timeout ? CUT_TIMEOUT : CUT_SILENCE;
    }
    finish(transfer, CURLE_ABORTED_BY_CALLBACK);
}

static void on_dating_cap(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    tell_arrival(data);
}

static struct transfer *transfer_new(struct transfers *transfers) {
    const struct engine_context *context = transfers->context;
    struct transfer *transfer = g_new(struct transfer, 1);
    *transfer = (struct transfer){
        .link.data = transfer,
        .news_link.data = transfer,
        .transfers = transfers,
        .headers = limit_headers_new(),
        .timer = evtimer_new(context->base, on_timer, transfer),
        .dating_timer = evtimer_new(context->base, on_dating_cap, transfer),
    };
    CURL *easy = multi_new_easy(transfers->multi);
    request_init(&transfer->request, easy, &context->options.http);
    curl_easy_setopt(easy, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->curl_message);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, on_sending);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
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
    g_queue_push_tail_link(&transfers->running, &transfer->link);
    engine_set_timer(transfer->timer,
                     attempt->timeout ? attempt->timeout : transfers->silence_limit);
    multi_add(transfers->multi, transfer->request.easy);
}

void transfers_abort(struct transfers *transfers) {
    for (GList *link = transfers->running.head; link; link = link->next) {
        struct transfer *transfer = link->data;
        if (transfer->progress.cut == CUT_NONE) {
            transfer->progress.cut = CUT_ABORTED;
            engine_set_timer(transfer->timer, 0);
        }
    }
}

struct transfers *transfers_new(const struct engine_context *context) {
    const struct http_options *options = &context->options.http;
    struct transfers *transfers = g_new(struct transfers, 1);
    *transfers = (struct transfers){
        .context = context,
        .multi = multi_new(context->base, context->options.jobs, after_turn, transfers),
        .max_size = options->max_size ? options->max_size : DEFAULT_MAX_SIZE,
        .silence_limit = options->silence_limit ? options->silence_limit : DEFAULT_SILENCE_LIMIT,
    };
    return transfers;
}

void transfers_free(struct transfers *transfers) {
    for (GList *link; (link = g_queue_pop_head_link(&transfers->running));) {
        struct transfer *transfer = link->data;
        multi_remove(transfers->multi, transfer->request.easy);
        outcome_clear(&transfer->progress.outcome);
        g_clear_error(&transfer->progress.error);
        transfer_free(transfer);
    }
    for (GList *link; (link = g_queue_pop_head_link(&transfers->spare));) {
        transfer_free(link->data);
    }
    multi_free(transfers->multi);
    g_free(transfers);
}
