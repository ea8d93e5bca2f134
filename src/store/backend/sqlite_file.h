/**
 * The SQLite file of one id. Nothing here waits for a lock: a call that meets one fails with
 * ERROR_STORE, having changed nothing. Other failures are ERROR_STATE and ERROR_WRITE.
 */
#pragma once

#include "store/backend/backend.h"

struct sqlite_file;

/** Open the file in `folder`, an absolute path that exists, creating it if there is none. */
struct sqlite_file *sqlite_file_open(const char *folder, GError **error);
void sqlite_file_close(struct sqlite_file *file);

/** Whether it has been deleted or replaced, so that other processes no longer see it. */
bool sqlite_file_is_gone(struct sqlite_file *file);

/**
 * Apply the cells of `swap`, and set its `committed` and `time`. If one binds for long, wait for
 * the disk; a failure of that leaves the swap applied.
 */
bool sqlite_file_swap(struct sqlite_file *file, struct swap *swap, GError **error);

bool sqlite_file_list(struct sqlite_file *file, GPtrArray *names, GError **error);
