/* `ratelim exec`: it stays the child's parent, to date its request and to keep its slot. */
#include "app/commands.h"
#include "app/declared.h"
#include "app/foreground.h"
#include "app/grant.h"

static void on_dated(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    struct grant *grant = data;
    const usec now = usec_now();
    ticket_arrived(&grant->ticket, now, now);
    pump_stir(grant->pump);
}

static void on_signal(int number, bool from_terminal, void *child) {
    foreground_pass_signal(child, number, from_terminal);
}

static int run_child(struct grant *grant) {
    struct foreground child;
    g_autoptr(GError) error = NULL;
    grant->ticket.sent_at = usec_now();
    if (!foreground_start(&child, grant->base, grant->options->input.command, NULL, &error)) {
        log_error(grant->console.log, "%s", error->message);
        return child.status;
    }
    grant->on_signal = on_signal;
    grant->data = &child;

    /* One run shows nothing of when its request is made, and a later guess would idle the quota. */
    const struct timeval delay = usec_to_timeval(declared_dating_cap(grant->options) / 3);
    struct event *dating = evtimer_new(grant->base, on_dated, grant);
    evtimer_add(dating, &delay);
    while (foreground_is_running(&child)) {
        event_base_loop(grant->base, EVLOOP_ONCE);
    }
    event_free(dating);
    on_dated(-1, 0, grant);
    grant->on_signal = NULL;
    return child.status;
}

int command_exec(struct event_base *base, const struct options *options, GError **error) {
    struct grant grant;
    int status = grant_obtain(&grant, base, options, GRANT_HOLD, error);
    if (status == EXIT_DONE) {
        status = run_child(&grant);
    }
    grant_close(&grant);
    return status;
}
