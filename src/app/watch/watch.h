/**
 * Watching a run: turns what happens into events, and hands them to the views that are on.
 *
 *   pauses   which denials are a new pause     display  supplying the progress line
 *   hook     running --on-limit                outlook  its pace, quota left and ETA
 *
 * The views themselves are in output/watch/.
 */
#pragma once

#include "app/console.h"
#include "app/dispatch/dispatcher.h"
#include "app/pump.h"
#include "exec/exec.h"
#include "output/stats.h"

/** Pointers are borrowed for the life of the watch. */
struct watch_setup {
    const struct options *options;
    const struct console *console;
    const struct dispatcher *dispatcher;
    struct exec *exec;
    struct stats *stats;
    struct pump *pump; /**< Stirred when watch_wants_total() turns true. */
    int64_t jobs;      /**< -j, as it is in force. */
};

struct watch;

/** Whether the options ask for any view. If not, there need be no watch. */
bool watch_is_wanted(const struct options *options);

/** Fails with ERROR_USAGE or ERROR_WRITE. */
struct watch *watch_new(struct event_base *base, const struct watch_setup *setup, GError **error);
void watch_free(struct watch *watch);

void watch_happening(struct watch *watch, const struct happening *happening);
void watch_result(struct watch *watch, const struct result *result);
void watch_lesson(struct watch *watch, const struct lesson *lesson);

/** The store has gone down for this `error`, or with NULL, is back. */
void watch_store(struct watch *watch, const GError *error);
void watch_error(struct watch *watch, const char *message);

/** Why events can no longer be written, or NULL. */
const GError *watch_failure(const struct watch *watch);

/** Whether a progress line has been up long enough to be worth reading ahead for its total. */
bool watch_wants_total(const struct watch *watch);

/** Write the metrics for the last time. Fails with ERROR_WRITE. */
bool watch_finish(struct watch *watch, GError **error);
