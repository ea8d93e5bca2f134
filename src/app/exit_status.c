#include "app/exit_status.h"

#include <signal.h>

int exit_status_of(const GError *error) {
    static const int statuses[] = {
        [ERROR_USAGE] = EXIT_USAGE,
        [ERROR_STORE] = EXIT_STORE,
        [ERROR_STATE] = EXIT_STORE,
        [ERROR_WRITE] = EXIT_WRITE,
        [ERROR_PIPE] = EXIT_SIGNALLED + SIGPIPE,
    };
    return error->domain == ERROR_DOMAIN ? statuses[error->code] : EXIT_USAGE;
}
