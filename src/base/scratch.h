/** Private, nameless files under $TMPDIR, for what does not fit in memory. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/** A new file that vanishes when closed, or -1 with ERROR_WRITE. Children do not inherit it. */
int scratch_open(GError **error);

/** Write all `size` bytes at `offset`, or fail with ERROR_WRITE. */
bool scratch_write(int fd, const void *data, size_t size, int64_t offset, GError **error);

/** Read exactly `size` bytes at `offset`, or fail with ERROR_WRITE. */
bool scratch_read(int fd, void *data, size_t size, int64_t offset, GError **error);

/** Give back the disk space of bytes that will not be read again, if the file system can. */
void scratch_release(int fd, int64_t size, int64_t offset);
