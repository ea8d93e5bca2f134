/**
 * A queue in front of one file. Bytes come out in the order they went in, in batches, within about
 * a millisecond. What a slow reader has not taken waits, on disk if need be; only sink_drain() and
 * sink_close() wait for the reader. After a failure, everything is dropped.
 */
#pragma once

#include "output/part.h"

struct event_base;
struct sink;

typedef void sink_watch_fn(void *data);

/** `fd` stays the caller's unless sink_close() is called, and its flags are never changed. */
struct sink *sink_new(struct event_base *base, int fd, const char *name);

/** Drops what is unwritten. */
void sink_free(struct sink *sink);

void sink_write(struct sink *sink, const char *data, size_t size);

/** The same for a whole line, which starts afresh if the bytes before it left one open. */
void sink_write_line(struct sink *sink, const char *line, size_t size);

/** For a terminal: show `text` until the next write, unless output is waiting or in mid-line. */
void sink_show_status(struct sink *sink, const char *text);
void sink_erase_status(struct sink *sink);

/** Takes the part. It may hold a descriptor, so wait while sink_full(). */
void sink_write_part(struct sink *sink, struct part *part);

/** Call `watch` from the loop after each turn of writing. There is one watcher; NULL removes it. */
void sink_watch(struct sink *sink, sink_watch_fn *watch, void *data);

/** Have a turn as soon as the loop comes round, even with nothing to write. */
void sink_wake(struct sink *sink);

/** Whether a writer that can wait should. */
bool sink_full(const struct sink *sink);

/** Whether it is full because of the reader. */
bool sink_stalled(const struct sink *sink);

/** Whether it waits for the reader. */
bool sink_blocked(const struct sink *sink);

/** Whether it writes to a regular file, for which sink_drain() never waits. */
bool sink_is_file(const struct sink *sink);

/** As given to sink_new(). */
int sink_fd(const struct sink *sink);
const char *sink_name(const struct sink *sink);

/** Whether all is written or dropped. */
bool sink_idle(const struct sink *sink);

/** The failure, ERROR_PIPE or ERROR_WRITE, or NULL. */
const GError *sink_error(const struct sink *sink);

/** Write now what the reader takes without a wait. */
void sink_flush(struct sink *sink);

/** Write the rest now, waiting for the reader. */
void sink_drain(struct sink *sink);

/** Whether all that it was given has been written. */
bool sink_delivered(const struct sink *sink);

/** Allow sink_drain() only a moment more of waiting, ever; then it drops what is left. */
void sink_lose_patience(struct sink *sink);

/** Drain it and close the file, which is where some file systems report a failure. */
void sink_close(struct sink *sink);

/** Its file still holds what an earlier run wrote. */
void sink_mark_unemptied(struct sink *sink);

/** If so, drop that now. */
void sink_empty_file(struct sink *sink);
