#include "arrivals.h"
#include "fixed_window.h"
#include "service.h"

#include <inttypes.h>

struct github_service {
    struct service service;
    struct service_options options;
    struct fixed_window core, search;
    GArray *recent; /**< For the secondary limit. */
};

static json_t *describe(struct fixed_window *window, usec now) {
    fixed_window_advance(window, now);
    return json_pack("{si si si sI}", "limit", window->limit, "used", window->used, "remaining",
                     window->limit - window->used, "reset",
                     (json_int_t)(window->reset / USEC_SECOND));
}

static void announce(struct reply *reply, const struct fixed_window *window, const char *resource) {
    reply_header(reply, "x-ratelimit-limit: %d", window->limit);
    reply_header(reply, "x-ratelimit-used: %d", window->used);
    reply_header(reply, "x-ratelimit-remaining: %d", window->limit - window->used);
    reply_header(reply, "x-ratelimit-reset: %" PRId64, window->reset / USEC_SECOND);
    reply_header(reply, "x-ratelimit-resource: %s", resource);
}

static enum service_verdict admit(struct service *service, const struct request *request,
                                  struct reply *reply) {
    struct github_service *self = (void *)service;
    const usec now = request->arrival;
    if (g_str_equal(request->path, "/rate_limit")) {
        reply_json(reply, json_pack("{s{so so}}", "resources", "core", describe(&self->core, now),
                                    "search", describe(&self->search, now)));
        return SERVICE_POLLED;
    }

    const bool is_search = g_str_has_prefix(request->path, "/search");
    struct fixed_window *window = is_search ? &self->search : &self->core;
    fixed_window_advance(window, now);
    const char *refusal = NULL;
    if (self->options.secondary &&
        !arrivals_admit(self->recent, now, self->options.secondary, USEC_SECOND)) {
        refusal = "You have exceeded a secondary rate limit.";
        reply_header(reply, "retry-after: 1");
    } else if (!fixed_window_take(window, now)) {
        refusal = "API rate limit exceeded.";
    }
    if (!self->options.silent) {
        announce(reply, window, is_search ? "search" : "core");
    }
    if (!refusal) {
        return SERVICE_ADMITTED;
    }
    reply->status = 403;
    reply_json(reply, json_pack("{ss}", "message", refusal));
    return SERVICE_REFUSED;
}

static double used(const struct service *service) {
    const struct github_service *self = (const void *)service;
    return fixed_window_used(&self->core);
}

struct service *service_github_new(const struct service_options *options) {
    struct github_service *self = g_new(struct github_service, 1);
    const struct fixed_window unused = {.length = options->window, .tick = USEC_SECOND};
    *self = (struct github_service){{admit, used}, *options, unused, unused, arrivals_new()};
    self->core.limit = options->limit;
    self->core.used = options->spent;
    self->search.limit = options->search_limit;
    return &self->service;
}
