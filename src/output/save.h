/** --save: a file grows under a hidden name beside its own, and gets that name once it is whole. */
#pragma once

#include "job/capture.h"

/**
 * The quick way for a new file in a folder that exists, which a kill leaves no trace of. False,
 * having done nothing, in any other case.
 */
bool save_at_once(const char *path, const struct capture *body);

/** The hidden name. It is the same in every run if `is_lasting`. Free it with g_free. */
char *save_draft_path(const char *path, bool is_lasting);

/**
 * Write `body`, and perhaps a newline, after the first `*size` bytes of the draft, and update
 * `*size`. Folders are made as needed. Fails with ERROR_WRITE, naming `path`.
 */
bool save_append(const char *path, const char *draft, int64_t *size, const struct capture *body,
                 bool add_newline, GError **error);

/** Wait until the draft is on disk. Fails likewise. */
bool save_flush(const char *path, const char *draft, GError **error);

/** Fails with ERROR_WRITE. */
bool save_publish(const char *path, const char *draft, GError **error);
