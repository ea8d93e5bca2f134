#include "app/commands.h"

int command_wrap(struct event_base *base G_GNUC_UNUSED, const struct options *options G_GNUC_UNUSED,
                 GError **error) {
    error_set(error, ERROR_USAGE, "wrap is not built yet");
    return EXIT_USAGE;
}
