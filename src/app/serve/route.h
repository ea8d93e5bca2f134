/** One set of limits, and the checks that are on their way through its gate. It knows no HTTP. */
#pragma once

#include "app/limiter.h"
#include "app/serve/roster.h"

enum ruling {
    RULING_ALLOWED,
    RULING_LIMITED,
    RULING_CROWDED,     /**< A new key, past --max-keys. */
    RULING_UNAVAILABLE, /**< The store gave no answer in time. */
    RULING_COUNT,
};

struct route;

/** `ask` has the figures, as `try` prints them. */
typedef void route_decided_fn(void *caller, const struct route *route, enum ruling ruling,
                              const struct ask *ask);

struct route {
    struct options options; /**< A shallow copy. */
    struct limiter *limiter;
    struct roster roster;
    int64_t rulings[RULING_COUNT];

    struct log *log;
    struct pump *pump;
    route_decided_fn *decided;
    struct ticket probe;
    bool probing;
    GQueue undecided;  /**< Checks, oldest first. */
    struct heap early; /**< Checks that were granted a start still to come. */
    int64_t checks;    /**< Including those that were given up on while the gate had them. */
    bool has_stalled;  /**< Some of `undecided` may be waiting for the store to come back. */
    bool told_of_crowd;
};

/** Borrows `options` and `log`, and begins to reach the store. Fails as limiter_new() does. */
struct route *route_new(struct event_base *base, const struct options *options, struct log *log,
                        route_decided_fn *decided, GError **error);

/** Only once it is idle. */
void route_free(struct route *route);

/** Spend the quota of `key`. `decided` gets `caller` once: at once if the key finds no room. */
void route_check(struct route *route, const char *key, void *caller);

/** Whether every check is over and, at the start, the store has been tried. */
bool route_is_idle(const struct route *route);

bool route_store_is_up(const struct route *route);
