#include "app/serve/site.h"

#include "app/figures.h"
#include "app/serve/key.h"
#include "output/watch/exposition.h"

#include <event2/buffer.h>
#include <string.h>

#define CHECK_PATH "/check"
#define HTTP_TOO_MANY_REQUESTS 429

/* Room for any ordinary decision. */
#define DECISION_SIZE 255

static void add_header(struct evhttp_request *request, const char *name, const char *value) {
    evhttp_add_header(evhttp_request_get_output_headers(request), name, value);
}

static void reply(struct evhttp_request *request, int status, const char *type, const char *body) {
    add_header(request, "Content-Type", type);
    add_header(request, "Cache-Control", "no-store");
    if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD) {
        evbuffer_add(evhttp_request_get_output_buffer(request), body, strlen(body));
    }
    /* libevent has the other phrases. */
    evhttp_send_reply(request, status,
                      status == HTTP_TOO_MANY_REQUESTS ? "Too Many Requests" : NULL, NULL);
}

static void reply_text(struct evhttp_request *request, int status, const char *text) {
    reply(request, status, "text/plain", text);
}

static void add_figure(struct evhttp_request *request, const char *name, amount figure,
                       GString *scratch) {
    figures_append_amount(scratch, figure);
    add_header(request, name, scratch->str);
    g_string_truncate(scratch, 0);
}

/* Rounded up, so that nobody comes back too soon. */
static amount seconds_of(usec time) {
    return (time + USEC_SECOND - 1) / USEC_SECOND * AMOUNT_ONE;
}

static void on_decided(void *caller, const struct route *route, enum ruling ruling,
                       const struct ask *ask) {
    struct evhttp_request *request = caller;
    const struct options_serve *serve = &route->options.serve;
    const struct summary *summary = &ask->summary;
    const usec now = usec_now();
    g_autoptr(GString) text = g_string_sized_new(DECISION_SIZE);
    if (summary->limit > 0 && !serve->no_limit_headers) {
        add_figure(request, "X-RateLimit-Limit", summary->limit, text);
        add_figure(request, "X-RateLimit-Remaining", summary->remaining, text);
        add_figure(request, "X-RateLimit-Reset", seconds_of(summary->reset_at), text);
    }
    int status = HTTP_OK;
    if (ruling != RULING_ALLOWED) {
        add_figure(request, "Retry-After", seconds_of(MAX(ask_retry_after(ask, now), 1)), text);
        status = ruling == RULING_UNAVAILABLE ? HTTP_SERVUNAVAIL : (int)serve->deny_status;
    }
    figures_append_decision(text, ask, now);
    reply(request, status, "application/json", text->str);
}

static void answer_check(struct route *route, struct evhttp_request *request) {
    struct key key;
    if (key_of_request(&key, request, &route->options)) {
        route_check(route, key.text, request);
    } else {
        reply_text(request, HTTP_BADREQUEST, "the key header is given more than once\n");
    }
}

static void answer_health(const struct site *site, struct evhttp_request *request) {
    for (guint i = 0; i < site->routes->len; i++) {
        const struct route *route = site->routes->pdata[i];
        if (!route_store_is_up(route) &&
            route->options.sharing.on_store_error != OPTIONS_STORE_ERROR_ALLOW) {
            reply_text(request, HTTP_SERVUNAVAIL, "the store is unavailable\n");
            return;
        }
    }
    reply_text(request, HTTP_OK, "ok\n");
}

static void answer_metrics(const struct site *site, struct evhttp_request *request) {
    static const char *const rulings[RULING_COUNT] = {
        [RULING_ALLOWED] = "allowed",
        [RULING_LIMITED] = "limited",
        [RULING_CROWDED] = "max_keys",
        [RULING_UNAVAILABLE] = "unavailable",
    };
    struct route *const *routes = (struct route *const *)site->routes->pdata;
    const char *const *paths = (const char *const *)site->paths->pdata;
    g_autoptr(GString) text = g_string_new(NULL);
    struct exposition out = {.text = text};
    exposition_counter(&out, "checks_total", "Checks that have been answered.");
    for (guint i = 0; i < site->routes->len; i++) {
        for (enum ruling ruling = 0; ruling < RULING_COUNT; ruling++) {
            exposition_sample(&out, (double)routes[i]->rulings[ruling], "route", paths[i], "result",
                              rulings[ruling], NULL);
        }
    }
    exposition_gauge(&out, "checks_pending", "Checks that are being decided.");
    for (guint i = 0; i < site->routes->len; i++) {
        exposition_sample(&out, (double)routes[i]->checks, "route", paths[i], NULL);
    }
    exposition_gauge(&out, "keys", "Keys that count toward --max-keys.");
    for (guint i = 0; i < site->routes->len; i++) {
        exposition_sample(&out, (double)roster_count(&routes[i]->roster), "route", paths[i], NULL);
    }
    exposition_gauge(&out, "store_up", "Whether the store answered when it was last asked.");
    for (guint i = 0; i < site->routes->len; i++) {
        exposition_sample(&out, route_store_is_up(routes[i]), "route", paths[i], NULL);
    }
    reply(request, HTTP_OK, EXPOSITION_CONTENT_TYPE, text->str);
}

static void on_request(struct evhttp_request *request, void *data) {
    const struct site *site = data;
    const char *encoded = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    g_autofree char *path = encoded ? g_uri_unescape_string(encoded, NULL) : NULL;
    struct route *route = path ? g_hash_table_lookup(site->by_path, path) : NULL;
    if (site->closing) {
        add_header(request, "Connection", "close");
        reply_text(request, HTTP_SERVUNAVAIL, "shutting down\n");
    } else if (route) {
        answer_check(route, request);
    } else if (g_strcmp0(path, "/healthz") == 0) {
        answer_health(site, request);
    } else if (g_strcmp0(path, "/metrics") == 0) {
        answer_metrics(site, request);
    } else {
        reply_text(request, HTTP_NOTFOUND, "no limit is set for this path\n");
    }
}

void site_attach(struct site *site, struct evhttp *http) {
    /* Some proxies ask with the method of the request that they are checking. */
    evhttp_set_allowed_methods(http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD | EVHTTP_REQ_POST |
                                         EVHTTP_REQ_PUT | EVHTTP_REQ_PATCH | EVHTTP_REQ_DELETE |
                                         EVHTTP_REQ_OPTIONS);
    evhttp_set_gencb(http, on_request, site);
}

static bool has_rate(const struct options_limits *limits) {
    return limits->rates->len + limits->rates_for->len + limits->total_rates->len > 0;
}

static bool add_route(struct site *site, struct event_base *base, const struct options *options,
                      struct log *log, GError **error) {
    if (!has_rate(&options->limits)) {
        return true;
    }
    struct route *route = route_new(base, options, log, on_decided, error);
    if (!route) {
        return false;
    }
    char *path = NULL;
    if (options->sharing.id) {
        path = g_strconcat(CHECK_PATH "/", options->sharing.id, NULL);
        g_hash_table_insert(site->by_path, path, route);
    }
    if (options->serve.profiles) {
        path = g_strdup(CHECK_PATH);
        g_hash_table_insert(site->by_path, path, route);
    }
    g_ptr_array_add(site->routes, route);
    g_ptr_array_add(site->paths, path);
    return true;
}

static void free_route(void *route) {
    route_free(route);
}

bool site_open(struct site *site, struct event_base *base, const struct options *options,
               struct log *log, GError **error) {
    *site = (struct site){
        .routes = g_ptr_array_new_with_free_func(free_route),
        .paths = g_ptr_array_new(),
        .by_path = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    const GPtrArray *profiles = options->serve.profiles;
    bool ok = add_route(site, base, options, log, error);
    for (guint i = 0; ok && i < profiles->len; i++) {
        ok = add_route(site, base, profiles->pdata[i], log, error);
    }
    return ok && (site->routes->len > 0 ||
                  error_set(error, ERROR_USAGE,
                            "serve needs a limit: give --rate, or a config profile with a rate"));
}

void site_close(struct site *site) {
    g_ptr_array_unref(site->routes);
    g_ptr_array_unref(site->paths);
    g_hash_table_unref(site->by_path);
}

bool site_is_idle(const struct site *site) {
    for (guint i = 0; i < site->routes->len; i++) {
        if (!route_is_idle(site->routes->pdata[i])) {
            return false;
        }
    }
    return true;
}

const GError *site_error(const struct site *site) {
    for (guint i = 0; i < site->routes->len; i++) {
        const struct route *route = site->routes->pdata[i];
        if (route->limiter->error) {
            return route->limiter->error;
        }
    }
    return NULL;
}
