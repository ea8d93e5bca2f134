#include "app/commands.h"
#include "app/figures.h"
#include "app/grant.h"

#include <stdio.h>

int command_try(struct event_base *base, const struct options *options, GError **error) {
    struct grant grant;
    const int status = grant_obtain(&grant, base, options, GRANT_TRY, error);
    if (status == EXIT_DONE || status == EXIT_LATER) {
        g_autoptr(GString) decision = g_string_new(NULL);
        figures_append_decision(decision, &grant.ticket.ask, usec_now());
        fputs(decision->str, stdout);
        console_flush_stdio(error);
    }
    grant_close(&grant);
    return status;
}
