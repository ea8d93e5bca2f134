/**
 * The HTTP server that the tests, the benchmarks and the example run against. It prints its port.
 *
 *     service.h   enforces a limit, and announces it as some real service does
 *     script.h    lets a request's query shape its reply
 *     referee.h   counts arrivals; GET /_report[?window=MS] adds `used` and `polls` to its figures
 *
 * --log gets a JSON line for each request: ms, method, target, path, headers, body and status.
 */
#include "connection.h"
#include "listener.h"
#include "referee.h"
#include "script.h"
#include "service.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

struct server {
    struct service_options options;
    int delay_ms, lifetime_s;
    FILE *log;
    struct service *service;
    struct referee *referee;
    GHashTable *visits;
    struct connection_handler handler;
    int polls;
};

static const struct {
    const char *name;
    struct service *(*create)(const struct service_options *options);
} services[] = {
    {"window", service_window_new}, {"github", service_github_new}, {"openai", service_openai_new},
    {"ietf-06", service_ietf_new},  {"ietf-07", service_ietf_new},  {"ietf-10", service_ietf_new},
};

static void report(const struct server *server, const struct request *request,
                   struct reply *reply) {
    const int64_t window_ms = request_number(request, "window", server->options.window / USEC_MS);
    json_t *figures = referee_report(server->referee, window_ms * USEC_MS);
    json_object_set_new(figures, "used", json_real(server->service->used(server->service)));
    json_object_set_new(figures, "polls", json_integer(server->polls));
    reply_json(reply, figures);
}

static void log_request(FILE *log, const struct request *request, int status) {
    json_t *line = request_to_json(request);
    json_object_set_new(line, "status", json_integer(status));
    json_dumpf(line, log, JSON_COMPACT);
    fputc('\n', log);
    fflush(log);
    json_decref(line);
}

static void on_request(const struct request *request, struct reply *reply, void *context) {
    struct server *server = context;
    if (g_str_equal(request->path, "/_report")) {
        report(server, request, reply);
        return;
    }
    g_string_printf(reply->body, "%s\n", request->path);
    const enum service_verdict verdict = server->service->admit(server->service, request, reply);
    if (verdict == SERVICE_ADMITTED) {
        reply->delay = server->delay_ms * USEC_MS;
        script_run(server->visits, request, reply);
    }
    if (verdict == SERVICE_POLLED) {
        server->polls++;
    } else {
        referee_record(server->referee, request, verdict == SERVICE_REFUSED,
                       server->handler.in_flight);
    }
    if (server->log) {
        log_request(server->log, request, reply->status);
    }
}

static void configure(struct server *server, int argc, char **argv) {
    struct service_options *options = &server->options;
    g_autofree char *service = NULL;
    g_autofree char *log = NULL;
    int window_ms = 1000;
    const GOptionEntry entries[] = {
        {"service", 0, 0, G_OPTION_ARG_STRING, &service, "window, github, openai, ietf-NN", "NAME"},
        {"limit", 0, 0, G_OPTION_ARG_INT, &options->limit, "Requests in a window", "N"},
        {"window", 0, 0, G_OPTION_ARG_INT, &window_ms, "Default 1000", "MS"},
        {"spent", 0, 0, G_OPTION_ARG_INT, &options->spent, "Gone from the first window", "N"},
        {"search-limit", 0, 0, G_OPTION_ARG_INT, &options->search_limit, "For /search", "N"},
        {"secondary", 0, 0, G_OPTION_ARG_INT, &options->secondary, "Hidden, per second", "N"},
        {"tokens", 0, 0, G_OPTION_ARG_INT, &options->tokens, "Tokens in a window", "N"},
        {"silent", 0, 0, G_OPTION_ARG_NONE, &options->silent, "Send no quota headers", NULL},
        {"delay", 0, 0, G_OPTION_ARG_INT, &server->delay_ms, "Before each reply", "MS"},
        {"log", 0, 0, G_OPTION_ARG_FILENAME, &log, "Write each request here", "FILE"},
        {"lifetime", 0, 0, G_OPTION_ARG_INT, &server->lifetime_s, "Default 120", "SECONDS"},
        {0},
    };
    listener_parse_options(entries, argc, argv);
    options->window = window_ms * USEC_MS;
    if (log && !(server->log = fopen(log, "w"))) {
        err(EXIT_FAILURE, "%s", log);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(services); i++) {
        if (!service || g_str_equal(service, services[i].name)) {
            options->name = services[i].name;
            server->service = services[i].create(options);
            return;
        }
    }
    errx(EXIT_FAILURE, "no service is called %s", service);
}

int main(int argc, char **argv) {
    struct server server = {
        .options = {.search_limit = 30, .tokens = 1000000},
        .lifetime_s = 120,
        .referee = referee_new(),
        .visits = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .handler = {.on_request = on_request, .context = &server},
    };
    configure(&server, argc, argv);
    listener_run(server.lifetime_s, connection_open, &server.handler);
}
