/**
 * The gate that every start passes, whichever command makes it and whichever store counts it.
 * It keeps one batch of asks and news in flight, and sits out the store's outages.
 *
 * It has no timer: after any call to it or to a ticket, and when `stirred`, call gate_advance()
 * before the process sleeps.
 */
#pragma once

#include "store/store.h"
#include "store/ticket.h"

enum gate_outage {
    GATE_OUTAGE_WAIT,  /**< Start nothing until the store is back. */
    GATE_OUTAGE_ALLOW, /**< Go on under this process's own copy of the ledgers. */
    GATE_OUTAGE_FAIL,
};

enum gate_health {
    GATE_UP,
    GATE_DOWN,   /**< It keeps trying to reconnect. */
    GATE_BROKEN, /**< For good: every ask is denied. */
};

/** Pointers are borrowed for the life of the gate. */
struct gate_options {
    struct book_terms terms; /**< The gate moves `key.poll_interval` to where it belongs. */
    bool keyed;
    /** What the quota source tells of; NULL is the default. Jobs of other resources ignore it. */
    const char *source_resource;
    enum gate_outage outage;
    uint64_t client; /**< Unique among the processes that share the store. */
    usec_clock *clock;
};

/** Whoever asks. Like the observer, it is called by the gate's functions or by the store. */
struct gate_client {
    /** Tickets, in the order asked, have their answers. Each must come to ticket_end(). */
    void (*answered)(void *data, struct ticket **tickets, size_t count);
    /** Denied asks may now be granted: those of `key`; or with NULL, those of the total or all. */
    void (*woken)(void *data, const char *key, bool total_only);
    void *data;
};

/** Whoever made the gate. Any hook may be NULL, as may the client's `woken`. */
struct gate_observer {
    /** It is this process's turn to ask the quota source, and then to call gate_polled(). */
    void (*poll)(void *data, enum poll_need need);
    /** `error` is NULL with GATE_UP. */
    void (*health_changed)(void *data, enum gate_health health, const GError *error);
    /** Another live process has declared `rule`, which binds this one too. Once. */
    void (*foreign_rule)(void *data, const struct rule *rule);
    void (*learned)(void *data, const struct lesson *lesson);
    /** The store has answered or rung. */
    void (*stirred)(void *data);
    void *data;
};

struct gate;

/** Takes `store`. Give it a client before the first ask. */
struct gate *gate_new(struct store *store, const struct gate_options *options,
                      const struct gate_observer *observer);
void gate_set_client(struct gate *gate, const struct gate_client *client);
void gate_free(struct gate *gate);

/** Ask in the next batch. The ticket stays in place until it has been answered. */
void gate_ask(struct gate *gate, struct ticket *ticket);

/** Take back an ask, unless it is with the store. If this is true, it gets no answer. */
bool gate_withdraw(struct gate *gate, struct ticket *ticket);

/** Deny, at once, every ask that is not with the store. The client must not ask in reply. */
void gate_deny_waiting(struct gate *gate);

/** Whether a batch is with the store, so that a new ask would only wait for the next. */
bool gate_is_busy(const struct gate *gate);

/** Until then asks wait, while others put back what the store has lost. */
usec gate_recess_end(const struct gate *gate);

/** As the latest step found it. */
enum gate_health gate_health(const struct gate *gate);

/** Send what is due. Returns when to call again, or USEC_NEVER. */
usec gate_advance(struct gate *gate);

/** The terms that this process declares for `key`, or with NULL for the total. */
struct terms gate_terms(const struct gate *gate, const char *key);

/** Whether this process declares a rate that applies to `key`. */
bool gate_has_rate(const struct gate *gate, const char *key);

/** What the source said when it was asked at `sent_at`; NULL if it failed. */
void gate_polled(struct gate *gate, const struct announcement *news, usec sent_at);

/** While the source cannot be read, let starts go by the other limits alone. */
void gate_ignore_source(struct gate *gate, bool ignored);

/** Whether that leaves nothing that this process knows of to limit a command of `key`. */
bool gate_is_unguided(const struct gate *gate, const char *key);

/** Begin to report all that is left and to leave every queue. No ask may follow. */
void gate_close(struct gate *gate);

/** After gate_close(): whether that is done, or cannot be. */
bool gate_is_closed(const struct gate *gate);
