#include "app/commands.h"
#include "app/grant.h"

int command_wait(struct event_base *base, const struct options *options, GError **error) {
    struct grant grant;
    const int status = grant_obtain(&grant, base, options, GRANT_WAIT, error);
    grant_close(&grant);
    return status;
}
