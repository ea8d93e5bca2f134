/** The requests that curl makes of its own accord after a reply, foreseen so that each can wait. */
#pragma once

#include "exec/curl/call.h"

#include <stdint.h>

enum sequel {
    SEQUEL_NONE,
    SEQUEL_REDIRECT,
    SEQUEL_ROUND, /**< The same URL again, as to answer a challenge. */
};

/** What may still come of one run of curl. */
struct sequels {
    int64_t redirects;
    struct handshake {
        bool is_wanted;
        bool has_begun; /**< At the current URL. */
    } server, proxy;
    bool withholds_body; /**< The first request goes without it, in wait for a challenge. */
    bool may_expect;     /**< The request may carry "Expect: 100-continue". */
};

struct sequels sequels_of(const struct curl_group *group, const struct curl_target *target);

bool sequels_are_possible(const struct sequels *sequels);

/** What curl does on reading this head. In doubt, it goes on. After SEQUEL_NONE, none are left. */
enum sequel sequels_next(struct sequels *sequels, const GString *head, int status);
