/**
 * One run of the real curl. Its headers go to the gate, and its output is held back until the gate
 * has said that this attempt is the last; from then on it flows as it comes.
 */
#pragma once

#include "exec/curl/shim/permit.h"

#include <glib.h>

struct relay_plan {
    GPtrArray *argv;     /**< With no NULL at its end. */
    guint options_end;   /**< Where in `argv` more options may go. */
    int input;           /**< -1 for our stdin. */
    int headers_to;      /**< Where -D sends them, or -1. */
    int body_to;         /**< A pipe that -o names, which `argv` leaves out; or -1. */
    const char *saved;   /**< The file that takes the body, or NULL. */
    bool shows_headers;  /**< They come before the body, as with -i. */
    bool drops_failures; /**< -f */
    bool may_tunnel;     /**< The first reply may be a proxy's. */
    bool prompts;        /**< stderr must not be held. */
    bool is_silent;      /**< curl would not say that it failed. */
};

/** Returns the gate's word on the attempt. With MESSAGE_FLOW, `*wait_status` is how curl ended. */
enum message_kind relay_run(const struct stand_in *self, const struct relay_plan *plan, int gate,
                            int *wait_status);
