#include "app/commands.h"
#include "app/limiter.h"
#include "store/admin.h"

int command_reset(struct event_base *base, const struct options *options, GError **error) {
    struct backend *backend = limiter_open_backend(base, &options->sharing, error);
    if (backend) {
        admin_reset(base, backend, options->limits.key, error);
        backend->ops->free(backend);
    }
    return EXIT_DONE;
}
