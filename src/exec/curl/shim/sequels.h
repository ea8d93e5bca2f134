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
    bool withholds_body;   /**< The first request goes without it, in wait for a challenge. */
    bool keeps_nonce;      /**< After one challenge, even a redirected request goes whole. */
    bool body_survives[3]; /**< A 301, a 302 and a 303. */
    bool may_expect;       /**< The request may carry "Expect: 100-continue". */
    bool always_expects;   /**< That header is the caller's, so a 417 does not remove it. */
};

struct sequels sequels_of(const struct curl_group *group, const struct curl_target *target);

bool sequels_are_possible(const struct sequels *sequels);

/** What curl does on reading this head. In doubt, it goes on. After SEQUEL_NONE, none are left. */
enum sequel sequels_next(struct sequels *sequels, const GString *head, int status);
