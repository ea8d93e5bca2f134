/** Telling a rate limiter's refusal from any other failed reply. */
#pragma once

#include "limit/announcement.h"

/** How much of a body is looked at. */
#define REFUSAL_BODY_MAX 4096

enum refusal_kind {
    REFUSAL_NONE,      /**< Judge the reply by its status. */
    REFUSAL_THROTTLED, /**< The request was not acted on, and may pass later. */
    REFUSAL_BARE_503,  /**< Throttling or an outage: only the fate of other requests can tell. */
    REFUSAL_INCURABLE, /**< No wait will help, as when credit has run out. */
};

struct refusal {
    enum refusal_kind kind;
    const char *cause; /**< With REFUSAL_INCURABLE, a static phrase for the user; else NULL. */
    usec wait; /**< To hold off when the announcement names no time; or ANNOUNCED_NOTHING. */
};

/**
 * Whether this is a status that services refuse with. A 200 is not, yet is worth judging once its
 * body is in, which costs next to nothing: GraphQL services refuse with it.
 */
bool refusal_possible(int status);

/** `body` is the reply's first `size` bytes, of any kind and unterminated; NULL if there are none.
 */
struct refusal refusal_judge(int status, const struct announcement *announcement, const char *body,
                             size_t size);
