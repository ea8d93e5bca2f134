/**
 * Everything that is known about one key, or about the total over all keys: what was spent, what
 * was learned, who holds grants and who waits. A client is one process. Times are the store's.
 */
#pragma once

#include "limit/meter.h"
#include "limit/origin.h"

/** How long a client's holdings outlive its last word. It renews them well before. */
#define LEDGER_LEASE (5 * USEC_SECOND)

/** Longer than a client's longest wait between attempts to reconnect. */
#define LEDGER_REUNION (1500 * USEC_MS)

/** How late a waiter may be before it loses its place. */
#define LEDGER_GRACE USEC_SECOND

/** A live run's wish that a limit be kept. */
struct claim {
    uint64_t client;
    usec until;
    usec heard_at; /**< 0 once its client has been rung to show that it is alive. */
    int64_t slots; /**< In the ledger's `slot_claims` only. */
};

struct limit {
    struct meter meter;
    LIST(struct claim) claims;
    bool history; /**< Limits nothing: it remembers, for a limit that is declared later. */
};

/**
 * What one client has under way. In SCOPE_DECLARED, `cost` is granted but not yet dated, and
 * `count` is slots held. In any other scope both are of requests not yet answered.
 */
struct holding {
    uint64_t client;
    scope_id scope;
    usec until;
    struct cost cost;
    int64_t count;
    bool probing; /**< It is the client's first request there. */
    bool overdue; /**< Its lease has run out, and its slots were given a last while. */
};

/** What one start needs. */
struct demand {
    scope_id scope;
    struct cost cost;
    double priority;
    int64_t width; /**< How many the client dares leave unanswered in `scope`; 0 is any number. */
};

struct waiter {
    uint64_t client;
    scope_id scope; /**< What it waits for: SCOPE_DECLARED, its demand's scope, or the source's. */
    struct demand demand;
    int64_t wanted; /**< How many such starts. */
    usec since;
    usec wake_at; /**< When it will ask again unless rung. */
};

/** All zeros is an empty ledger. */
struct ledger {
    LIST(struct limit) limits;
    LIST(struct claim) slot_claims;
    LIST(struct holding) holdings;
    LIST(struct waiter) waiters; /**< By priority, then longest waiting. */
    LIST(struct origin) origins;
    int64_t slots;     /**< As last declared; 0 is none. */
    usec closed_until; /**< After a store's restart, while its clients put back what they saw. */
};

/** What a client declares for a ledger. */
struct terms {
    const struct rule *rules;
    size_t rule_count;
    int64_t slots;
    struct reserve reserve;
    usec linger;        /**< How long a store keeps the ledger once it is idle; 0 for a day. */
    bool replaces;      /**< It has a rate somewhere, so it wants no slots or rules but its own. */
    const char *source; /**< The origin that stands for the quota source that it obeys. */
    usec poll_interval; /**< 0 unless the client can poll a quota source for this ledger. */
};

void ledger_clear(struct ledger *ledger);

/** Forget what no longer counts. What a silent client held is taken as spent. */
void ledger_advance(struct ledger *ledger, usec now);

/**
 * Put the terms' rules and slots in force, in place of any that no live client claims. In a
 * `shared` ledger a new rule counts what was spent before it. Returns whether anything changed.
 */
bool ledger_declare(struct ledger *ledger, const struct terms *terms, uint64_t client, bool shared);

/** Keep the client's terms in force until `until`; 0 withdraws them. */
void ledger_claim(struct ledger *ledger, const struct terms *terms, uint64_t client, usec now,
                  usec until);

/**
 * A sleeper claims its limit until it wakes, and may be dead. Cut short the long-silent claims on
 * rules other than the terms', adding their clients to `rings`. Returns when the last of the claims
 * that are cut short lapses, or 0.
 */
usec ledger_challenge(struct ledger *ledger, const struct terms *terms, usec now, GArray *rings);

/** The limit that keeps this rule, or the history of its unit; NULL if there is none. */
struct limit *ledger_find_limit(const struct ledger *ledger, const struct rule *rule, bool history);

/** Whether anything declared or learned could hold a start back. */
bool ledger_is_limited(const struct ledger *ledger);

/** Whether any origin has announced or refused something. */
bool ledger_has_learned(const struct ledger *ledger);

/** A rule in force that is not among the terms, or NULL. */
const struct rule *ledger_foreign_rule(const struct ledger *ledger, const struct terms *terms);

/** Note an arrival under every limit. */
void ledger_settle(struct ledger *ledger, const struct cost *cost, usec at);

/**
 * Whether the quotas of `origin` also count commands, whose destination nobody knows: those that
 * headers announced do, but for a resource that serves fewer paths than another of its origin.
 */
bool ledger_counts_commands(const struct ledger *ledger, const struct origin *origin);

/** Charge `scope` for a request whose arrival and reply nobody will report. */
void ledger_spend_unseen(struct ledger *ledger, scope_id scope, const struct cost *cost, usec at);

/** The client's holding in `scope`, made if need be. It lasts until the ledger next changes. */
struct holding *ledger_holding(struct ledger *ledger, uint64_t client, scope_id scope);

/** Sum the holdings that overlap `scope` into `cost`, and return their count. */
int64_t ledger_held(const struct ledger *ledger, scope_id scope, struct cost *cost);

/** The strictest --slots in force; 0 is none. */
int64_t ledger_slots(const struct ledger *ledger);

/** NULL if nothing is known there. It lasts until the ledger next changes. */
struct origin *ledger_find_origin(const struct ledger *ledger, scope_id scope);

/** Likewise, but made if need be. */
struct origin *ledger_origin(struct ledger *ledger, const char *name, const char *resource);

/** When an empty ledger would grant nothing that this one would not. */
usec ledger_idle_at(const struct ledger *ledger);
