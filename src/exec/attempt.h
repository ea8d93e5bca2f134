/** What one attempt at a job tells its caller, whichever engine runs it. */
#pragma once

#include "exec/hop.h"
#include "job/outcome.h"
#include "limit/announcement.h"

/** How an attempt ended. The receiver takes `outcome` and `next`, and borrows the rest. */
struct ending {
    struct outcome outcome;
    /**
     * When set, the job is not over: queue it again at once and start it with this hop. That spends
     * quota but uses no retry. It comes with VERDICT_REDIRECT, and with VERDICT_TRANSIENT when a
     * kept-alive connection died under a request that is safe to repeat. With
     * VERDICT_SUCCESS, this was a page and the hop leads to the next.
     */
    struct hop *next;
    const struct announcement *announcement; /**< NULL without an HTTP reply. */
    const char *date;                        /**< The reply's Date header, or NULL. */
    bool aborted;                            /**< It was cut short by exec_abort_all(). */
    const GError *error;                     /**< Its output could not be kept: ERROR_WRITE. */
    const char *dead_end; /**< This was a page; why the one after it cannot be fetched. */
    const struct transfer *transfer; /**< For ending_header(); NULL without an HTTP reply. */
};

/** The reply's header of this name, repeats joined by commas; or NULL. Free it with g_free. */
char *ending_header(const struct ending *ending, const char *name);

/**
 * Called in this order, from the loop, and never before the call that started the attempt has
 * returned. They may start and abort attempts. Only `done` is required.
 */
struct attempt_callbacks {
    /** When the request reached the server, with no margin. Once, unless it was never sent. */
    void (*arrived)(void *data, usec at);
    /**
     * Once per HTTP reply, even one that announces nothing: when its headers are in or, if it may
     * prove to be a refusal, just before `done`.
     */
    void (*answered)(void *data, const struct announcement *announcement);
    /** Exactly once. */
    void (*done)(void *data, struct ending *ending);
    /** Instead of all those, and never by an engine: it was held up too long to start at all. */
    void (*withdrawn)(void *data);
};
