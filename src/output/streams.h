/**
 * The files that a run writes to. Each has one sink however it is named, so that under `2>&1` or
 * `--stats /dev/stdout` nothing lands in the middle of something else.
 */
#pragma once

#include "base/error.h"

struct event_base;
struct sink;
struct streams;

/** Starts with stdout and stderr, which must be open. The process must ignore SIGPIPE. */
struct streams *streams_new(struct event_base *base);

/** Drops what is unwritten. Comes after the log, results and stats are freed, and before `base`. */
void streams_free(struct streams *streams);

struct sink *streams_stderr(const struct streams *streams);

/** The sink that already writes to `path` ("-" is stdout), or NULL. */
struct sink *streams_find(const struct streams *streams, const char *path);

/** That sink, or a new one that creates or empties the file. NULL with ERROR_WRITE. */
struct sink *streams_open(struct streams *streams, const char *path, GError **error);

/** Likewise, but the file keeps what it holds until sink_empty_file(). */
struct sink *streams_open_unemptied(struct streams *streams, const char *path, GError **error);

/** A new sink for `fd`, which is taken. */
struct sink *streams_adopt(struct streams *streams, int fd, const char *name);

/** For a forced stop: from a moment after this, nothing waits for a reader. */
void streams_lose_patience(struct streams *streams);

/**
 * Write the rest, blocking if need be, and close everything but stderr. Gives the first failure
 * of any sink but a separate stderr, even one that was reported before: ERROR_PIPE or ERROR_WRITE.
 * Afterwards, only log_directly() may be used.
 */
bool streams_close(struct streams *streams, GError **error);
