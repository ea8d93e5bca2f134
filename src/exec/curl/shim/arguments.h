/** The arguments that make curl do one request of a call, and no other. */
#pragma once

#include "exec/curl/shim/fetch.h"

struct arguments {
    GPtrArray *argv;   /**< With no NULL at its end. */
    guint options_end; /**< Where more options may go. */
    GArray *files;     /**< Descriptors of the config files that `argv` names. */
};

/** With `omits_output`, the target's -o is left for the caller to give. */
struct arguments arguments_for(const struct stand_in *self, const struct fetch *fetch,
                               bool omits_output);
void arguments_clear(struct arguments *arguments);
