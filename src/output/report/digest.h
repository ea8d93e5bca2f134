/** All that a report shows, gathered in one pass over the lines of an events file. */
#pragma once

#include "output/histogram.h"
#include "output/report/causes.h"
#include "output/report/timeline.h"
#include "output/report/window.h"
#include "output/watch/events.h"

struct digest {
    int64_t events;
    int64_t unreadable;     /**< Lines that were left out. */
    char *first_unreadable; /**< Its number and its fault, or NULL. */
    int64_t counts[EVENTS_KIND_COUNT];
    int64_t refusals;
    int64_t unfinished; /**< Jobs that were queued and have no result. */
    int64_t began_ms;   /**< Unix time. */
    int64_t elapsed_ms;

    struct timeline timeline;
    struct histogram latency;
    GPtrArray *causes;
    /** The first counts all starts in a second; the rest are the declared rates of requests. */
    struct window windows[TIMELINE_WINDOWS];
    size_t window_count;

    GHashTable *keys_apart; /**< Those with a rate of their own. */
    double queued;
    int64_t own_wait_until;
    int64_t pause_until;
};

struct digest *digest_new(void);
void digest_free(struct digest *digest);

/** Fails, saying why, if the line is left out. */
bool digest_add_line(struct digest *digest, const char *line, size_t size, int64_t line_number,
                     GError **error);
