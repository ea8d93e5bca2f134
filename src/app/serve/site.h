/** The paths that `serve` answers, and how a ruling looks in HTTP. */
#pragma once

#include "app/serve/route.h"

#include <event2/http.h>

struct site {
    GPtrArray *routes;   /**< Of struct route. */
    GPtrArray *paths;    /**< Of each route, in the same order. */
    GHashTable *by_path; /**< A route may have a second path. */
    bool closing;        /**< Every request now gets 503. */
};

/** Open a route for `options` and for each of its profiles that has a rate. Close it either way. */
bool site_open(struct site *site, struct event_base *base, const struct options *options,
               struct log *log, GError **error);
void site_close(struct site *site);

/** Answer the requests that come to `http`. */
void site_attach(struct site *site, struct evhttp *http);

/** Whether every route is. */
bool site_is_idle(const struct site *site);

/** Why some route's store cannot be used any more, or NULL. */
const GError *site_error(const struct site *site);
