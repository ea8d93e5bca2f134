#include "app/commands.h"

int command_serve(struct event_base *base G_GNUC_UNUSED,
                  const struct options *options G_GNUC_UNUSED, GError **error) {
    error_set(error, ERROR_USAGE, "serve is not built yet");
    return EXIT_USAGE;
}
