#include "app/commands.h"
#include "app/figures.h"
#include "app/grant.h"

static json_t *decision_of(const struct ask *ask) {
    const bool allowed = ask->answer == ANSWER_GRANTED;
    json_t *decision = json_pack("{sb}", "allowed", allowed);
    figures_set_summary(decision, &ask->summary);
    json_object_set_new(decision, "retry_after_ms",
                        json_integer(usec_to_ms(ask_retry_after(ask, usec_now()))));
    json_object_set_new(decision, "time_ms", json_integer(ask->summary.time / USEC_MS));
    g_autofree char *token = allowed ? g_uuid_string_random() : NULL;
    json_object_set_new(decision, "token", token ? json_string(token) : json_null());
    return decision;
}

int command_try(struct event_base *base, const struct options *options, GError **error) {
    struct grant grant;
    const int status = grant_obtain(&grant, base, options, GRANT_TRY, error);
    if (status == EXIT_DONE || status == EXIT_LATER) {
        figures_print(decision_of(&grant.ticket.ask));
        console_flush_stdio(error);
    }
    grant_close(&grant);
    return status;
}
