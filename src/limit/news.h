/** What a client has seen since its last step, and what that does to a ledger. */
#pragma once

#include "limit/ledger.h"

/** A grant's real time, or a correction of its cost. */
struct arrival {
    struct cost cost;
    usec at;
    bool refund; /**< `cost` was charged at `at`, and turned out not to be spent. */
};

enum reply_kind {
    REPLY_ACCEPTED,
    REPLY_REFUSED,
    REPLY_NONE, /**< It was sent, and says nothing about pace. */
    REPLY_POLLED,
    REPLY_POLL_FAILED,
};

/** What the client makes of a refusal. */
struct setback {
    usec backoff;    /**< The pause, unless the server names one. */
    bool mild;       /**< A bare 503, which calls for less than that. */
    bool repeated;   /**< This job was refused before, so it may be the job and not the pace. */
    double declared; /**< Starts per second under the user's own limit, or 0. */
    int64_t streak;  /**< Requests accepted since `streak_at`. */
    usec streak_at;
};

struct reply {
    enum reply_kind kind;
    char *origin;             /**< Owned. */
    struct announcement news; /**< Its `resource` is filled in if the client knows it. */
    segment_id segment;
    struct cost cost;
    usec sent_at;
    usec heard_at;
    bool probing;  /**< The client's first request there. */
    bool informed; /**< For ORIGIN_SOURCE: the reply's own headers told of a quota. */
    struct setback setback;
};

/** `offset` turns the client's times into the store's, and errs late. */
void news_apply_arrival(struct ledger *ledger, const struct arrival *arrival, usec offset);
void news_apply_reply(struct ledger *ledger, const struct reply *reply, const struct terms *terms,
                      usec offset);
