/**
 * One run of the real curl. Its headers go to the gate, and its output is held back until the gate
 * has said that this attempt is the last; from then on it flows as it comes. Before a sequel, curl
 * is held still until the gate lets it go on.
 */
#pragma once

#include "exec/curl/shim/permit.h"
#include "exec/curl/shim/retries.h"
#include "exec/curl/shim/sequels.h"

#include <glib.h>

struct relay_plan {
    GPtrArray *argv;   /**< With no NULL at its end. */
    guint options_end; /**< Where in `argv` more options may go. */
    int input;         /**< -1 for our stdin. */
    int headers_to;    /**< Where -D sends them, or -1. */
    int body_to;       /**< A pipe that -o names, which `argv` leaves out; or -1. */
    const char *saved; /**< The file that takes the body, or NULL. */
    struct sequels sequels;
    bool leaves_retries; /**< curl is to make none, whatever `argv` says. */
    bool writes_out;     /**< -w */
    bool shows_headers;  /**< They come before the body, as with -i. */
    bool drops_failures; /**< -f */
    bool may_tunnel;     /**< The first reply may be a proxy's. */
    bool prompts;        /**< stderr must not be held. */
    bool is_silent;      /**< curl would not say that it failed. */
};

struct relay_result {
    enum message_kind verdict; /**< The gate's word on the attempt. The rest is for MESSAGE_FLOW. */
    int wait_status;
    bool is_retried;  /**< One of `retries` is due, and what output was held has been dropped. */
    usec retry_after; /**< As the last reply asked, or 0. */
};

struct relay_result relay_run(const struct stand_in *self, const struct relay_plan *plan,
                              struct permit *permit, const struct retries *retries);
