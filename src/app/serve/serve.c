/**
 * `ratelim serve`: limit decisions over HTTP.
 *
 *   site   the paths, and rulings as replies    key      whose quota a request spends
 *   route  checks on their way through a gate    roster   the keys in use, up to --max-keys
 */
#include "app/commands.h"
#include "app/console.h"
#include "app/serve/site.h"
#include "app/signals.h"
#include "base/file.h"
#include "output/watch/listen.h"

#include <signal.h>

#define HEADER_SIZE_MAX ((size_t)32 * 1024)
#define BODY_SIZE_MAX ((size_t)32 * 1024)
#define CONNECTIONS_MAX 4096

/* Longer than the minute for which nginx keeps a connection, so that the proxy closes first. */
#define IDLE_TIME (75 * USEC_SECOND)

#define SPARE_DESCRIPTORS 32
#define DESCRIPTORS_PER_ROUTE 8

/* As many as the limit on descriptors allows, once that has been raised. */
static int fit_connections(const struct site *site, struct log *log) {
    const int64_t spare = SPARE_DESCRIPTORS + (int64_t)site->routes->len * DESCRIPTORS_PER_ROUTE;
    const int connections = (int)MAX(file_raise_limit(CONNECTIONS_MAX + spare) - spare, 1);
    if (connections < CONNECTIONS_MAX) {
        log_notice(log, "taking %d connections at once, to fit the limit on open files",
                   connections);
    }
    return connections;
}

static void on_signal(int number, bool from_terminal G_GNUC_UNUSED, void *data) {
    int *stopped_by = data;
    *stopped_by = number;
}

static void run_until_idle(struct event_base *base, const struct site *site) {
    while (!site_is_idle(site)) {
        event_base_loop(base, EVLOOP_ONCE);
    }
}

/* Returns the signal that stopped it, or 0. */
static int listen_and_answer(struct event_base *base, struct site *site, const char *address,
                             struct log *log, GError **error) {
    static const int stopping[] = {SIGINT, SIGTERM, SIGHUP, 0};
    const struct listen_limits limits = {HEADER_SIZE_MAX, BODY_SIZE_MAX, IDLE_TIME,
                                         fit_connections(site, log)};
    struct listener *listener = listen_open(base, "--listen", address, &limits, error);
    if (!listener) {
        return 0;
    }
    int stopped_by = 0;
    struct signals *signals = signals_new(base, stopping, on_signal, &stopped_by, error);
    if (signals) {
        site_attach(site, listen_http(listener));
        log_notice(log, "listening on %s", listen_name(listener));
        while (!stopped_by && !site_error(site)) {
            event_base_loop(base, EVLOOP_ONCE);
        }
        /* Quota may have been spent for the checks under way, so they get their replies. */
        site->closing = true;
        run_until_idle(base, site);
        event_base_loop(base, EVLOOP_ONCE | EVLOOP_NONBLOCK);
        signals_free(signals);
    }
    listen_close(listener);
    return stopped_by;
}

int command_serve(struct event_base *base, const struct options *options, GError **error) {
    if (!options->serve.listen) {
        error_set(error, ERROR_USAGE, "serve needs --listen [HOST:]PORT, as in --listen 8080");
        return EXIT_USAGE;
    }
    struct console console = console_open(base, options);
    struct site site;
    int stopped_by = 0;
    if (site_open(&site, base, options, console.log, error)) {
        run_until_idle(base, &site);
        if (!site_error(&site)) {
            stopped_by = listen_and_answer(base, &site, options->serve.listen, console.log, error);
        }
        if (site_error(&site)) {
            g_propagate_error(error, g_error_copy(site_error(&site)));
        }
    }
    site_close(&site);
    console_close(&console, NULL);
    return EXIT_SIGNALLED + stopped_by;
}
