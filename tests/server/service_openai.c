#include "service.h"

#include <math.h>

struct bucket {
    const char *unit;
    double size, level, spent;
};

struct openai_service {
    struct service service;
    double window_ms;
    struct bucket requests, tokens;
    usec first, last; /**< Arrivals. */
};

static void refill(struct bucket *bucket, double windows) {
    bucket->level = fmin(bucket->size, bucket->level + bucket->size * windows);
}

static void spend(struct bucket *bucket, double cost) {
    bucket->level -= cost;
    bucket->spent += cost;
}

static double ms_until(const struct openai_service *self, const struct bucket *bucket,
                       double level) {
    return ceil(fmax(0, level - bucket->level) / bucket->size * self->window_ms);
}

static void announce(const struct openai_service *self, const struct bucket *bucket,
                     struct reply *reply) {
    reply_header(reply, "x-ratelimit-limit-%s: %.0f", bucket->unit, bucket->size);
    reply_header(reply, "x-ratelimit-remaining-%s: %.0f", bucket->unit, floor(bucket->level));
    reply_header(reply, "x-ratelimit-reset-%s: %.0fms", bucket->unit,
                 ms_until(self, bucket, bucket->size));
}

static double windows_between(const struct openai_service *self, usec start, usec end) {
    return (double)(end - start) / USEC_MS / self->window_ms;
}

static enum service_verdict admit(struct service *service, const struct request *request,
                                  struct reply *reply) {
    struct openai_service *self = (void *)service;
    const usec now = MAX(request->arrival, self->last);
    refill(&self->requests, windows_between(self, self->last, now));
    refill(&self->tokens, windows_between(self, self->last, now));
    self->first = self->first ? self->first : now;
    self->last = now;

    const json_int_t tokens = request_number(request, "tokens", 1);
    const double wait_ms =
        fmax(ms_until(self, &self->requests, 1), ms_until(self, &self->tokens, (double)tokens));
    if (wait_ms > 0) {
        reply->status = 429;
        reply_header(reply, "retry-after-ms: %.0f", wait_ms);
        reply_json(reply, json_pack("{s{ss}}", "error", "code", "rate_limit_exceeded"));
    } else {
        spend(&self->requests, 1);
        spend(&self->tokens, (double)tokens);
        reply_json(reply, json_pack("{s{sI}}", "usage", "total_tokens", tokens));
    }
    announce(self, &self->requests, reply);
    announce(self, &self->tokens, reply);
    return wait_ms > 0 ? SERVICE_REFUSED : SERVICE_ADMITTED;
}

/* On offer were a full bucket and the refill since; the bucket that was used more counts. */
static double used(const struct service *service) {
    const struct openai_service *self = (const void *)service;
    return fmax(self->requests.spent / self->requests.size,
                self->tokens.spent / self->tokens.size) /
           (1 + windows_between(self, self->first, self->last));
}

struct service *service_openai_new(const struct service_options *options) {
    struct openai_service *self = g_new(struct openai_service, 1);
    *self = (struct openai_service){
        .service = {admit, used},
        .window_ms = (double)options->window / USEC_MS,
        .requests = {.unit = "requests", .size = options->limit, .level = options->limit},
        .tokens = {.unit = "tokens", .size = options->tokens, .level = options->tokens},
    };
    return &self->service;
}
