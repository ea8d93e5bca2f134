/** The gate as the options describe it: on its store, with its quota source and its messages. */
#pragma once

#include "app/lessons.h"
#include "app/pump.h"
#include "cli/options.h"
#include "exec/quota_source.h"
#include "store/backend/backend.h"
#include "store/gate.h"

/** Pointers are borrowed for the life of the limiter. */
struct limiter_setup {
    const struct options *options;
    struct log *log;
    struct pump *pump;           /**< Stirred whenever the gate should be advanced. */
    struct quota_source *source; /**< NULL unless the options name one. */
    bool resident;               /**< Its limits bind the others for as long as it runs. */
    bool vigilant;  /**< It lasts without being resident, and so can put back lost state. */
    bool impatient; /**< An outage ends it, where it would otherwise wait. */
};

struct watch;

struct limiter {
    struct gate *gate;
    struct lessons *lessons;
    GError *error;       /**< Why the gate is broken, once it is. */
    struct watch *watch; /**< If the owner sets it, it is told of lessons and outages. */

    struct limiter_setup setup;
    struct book_terms terms;
    struct poller *poller;
};

/** Fails as limiter_open_backend() does. */
struct limiter *limiter_new(struct event_base *base, const struct limiter_setup *setup,
                            GError **error);
void limiter_free(struct limiter *limiter);

/** Where `sharing`, which has an id, keeps its state. Fails on a bad URL or state folder. */
struct backend *limiter_open_backend(struct event_base *base, const struct options_sharing *sharing,
                                     GError **error);
