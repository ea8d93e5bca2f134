#include "arrivals.h"
#include "service.h"

struct window_service {
    struct service service;
    struct service_options options;
    GArray *admitted;
};

static enum service_verdict admit(struct service *service, const struct request *request,
                                  struct reply *reply) {
    const struct window_service *self = (void *)service;
    const int limit = self->options.limit;
    if (!limit || arrivals_admit(self->admitted, request->arrival, limit, self->options.window)) {
        return SERVICE_ADMITTED;
    }
    reply->status = 429;
    return SERVICE_REFUSED;
}

static double used(const struct service *service) {
    const struct window_service *self = (const void *)service;
    return arrivals_used(self->admitted, self->options.limit, self->options.window);
}

struct service *service_window_new(const struct service_options *options) {
    struct window_service *self = g_new(struct window_service, 1);
    *self = (struct window_service){{admit, used}, *options, arrivals_new()};
    return &self->service;
}
