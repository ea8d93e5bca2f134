#include "fixed_window.h"
#include "service.h"

struct ietf_service {
    struct service service;
    const char *draft;
    struct fixed_window window;
};

static int whole_seconds(usec span) {
    return (int)((span + USEC_SECOND - 1) / USEC_SECOND);
}

static void announce(const struct ietf_service *self, struct reply *reply, int reset) {
    const int limit = self->window.limit;
    const int remaining = limit - self->window.used;
    const int length = whole_seconds(self->window.length);
    if (g_str_equal(self->draft, "ietf-10")) {
        reply_header(reply, "RateLimit-Policy: \"all\";q=%d;w=%d", limit, length);
        reply_header(reply, "RateLimit: \"all\";r=%d;t=%d", remaining, reset);
        return;
    }
    reply_header(reply, "RateLimit-Policy: %d;w=%d", limit, length);
    if (g_str_equal(self->draft, "ietf-07")) {
        reply_header(reply, "RateLimit: limit=%d, remaining=%d, reset=%d", limit, remaining, reset);
        return;
    }
    reply_header(reply, "RateLimit-Limit: %d", limit);
    reply_header(reply, "RateLimit-Remaining: %d", remaining);
    reply_header(reply, "RateLimit-Reset: %d", reset);
}

static enum service_verdict admit(struct service *service, const struct request *request,
                                  struct reply *reply) {
    struct ietf_service *self = (void *)service;
    const bool admitted = fixed_window_take(&self->window, request->arrival);
    const int reset = whole_seconds(self->window.reset - request->arrival);
    announce(self, reply, reset);
    if (admitted) {
        return SERVICE_ADMITTED;
    }
    reply->status = 429;
    reply_header(reply, "Retry-After: %d", reset);
    return SERVICE_REFUSED;
}

static double used(const struct service *service) {
    const struct ietf_service *self = (const void *)service;
    return fixed_window_used(&self->window);
}

struct service *service_ietf_new(const struct service_options *options) {
    struct ietf_service *self = g_new(struct ietf_service, 1);
    *self = (struct ietf_service){
        {admit, used},
        options->name,
        {.limit = options->limit, .length = options->window, .tick = 1, .used = options->spent},
    };
    return &self->service;
}
