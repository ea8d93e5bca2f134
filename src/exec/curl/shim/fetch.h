/** One request of a curl call, seen through all its attempts. */
#pragma once

#include "exec/curl/call.h"
#include "exec/curl/shim/permit.h"

struct fetch {
    const struct curl_call *call;
    const struct curl_group *group;
    struct curl_target target; /**< With its globs expanded. */
    bool is_whole;             /**< It is the call's only request, so its arguments will do. */
    guint url_number;          /**< For %{urlnum}. */
    int headers_to;            /**< Where the group's -D sends them, or -1. */
    const char *jar;           /**< Carries cookies from request to request; or NULL. */
    bool jar_is_filled;        /**< An earlier request has written it. */
};

/** Returns how the last attempt ended, as from waitpid(). */
int fetch_run(const struct stand_in *self, const struct fetch *fetch);
