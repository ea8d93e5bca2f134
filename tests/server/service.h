/** A service is a way of enforcing a limit and announcing it. Each lives as long as the process. */
#pragma once

#include "reply.h"
#include "request.h"

struct service_options {
    const char *name;
    int limit; /**< Requests in a window; 0 for no limit. */
    usec window;
    int spent;        /**< github, ietf: already gone from the first window. */
    int search_limit; /**< github: for paths under /search. */
    int secondary;    /**< github: an unannounced limit per second. */
    int tokens;       /**< openai: tokens in a window. */
    gboolean silent;  /**< github: no headers, so that only /rate_limit tells. */
};

enum service_verdict {
    SERVICE_ADMITTED,
    SERVICE_REFUSED,
    SERVICE_POLLED, /**< It asked about the quota, and spent none. */
};

/** The first member of each service's own state. */
struct service {
    /** Judge a request, and put the headers, or the refusal, in `reply`. */
    enum service_verdict (*admit)(struct service *service, const struct request *request,
                                  struct reply *reply);
    /** The share of the quota on offer that has been used. */
    double (*used)(const struct service *service);
};

/** A strict sliding window that announces nothing and refuses with a bare 429. */
struct service *service_window_new(const struct service_options *options);

/** Fixed windows for `core` and `search`, x-ratelimit-* headers, /rate_limit and 403s. */
struct service *service_github_new(const struct service_options *options);

/** A fixed window, announced as the IETF draft in the name says: ietf-06, ietf-07 or ietf-10. */
struct service *service_ietf_new(const struct service_options *options);

/** Buckets of requests and of tokens, refilled continuously. A request spends its `?tokens=N`. */
struct service *service_openai_new(const struct service_options *options);
