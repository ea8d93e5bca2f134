/** Output that has been written, and may not have reached the disk. */
#pragma once

#include "base/error.h"

struct dirty;

struct dirty *dirty_new(void);
void dirty_free(struct dirty *dirty);

/** A file that was just written or named. It counts for the next flush only. */
void dirty_add(struct dirty *dirty, const char *path);

/** Likewise, all that is below this folder and on its file system. */
void dirty_add_below(struct dirty *dirty, const char *folder);

/** A regular file that keeps being written. `fd` is borrowed, and `name` is for messages. */
void dirty_set_stream(struct dirty *dirty, int fd, const char *name);

/** Wait for all of it to be on disk, but for files that have gone. Fails with ERROR_WRITE. */
bool dirty_flush(struct dirty *dirty, GError **error);
