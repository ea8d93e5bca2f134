/** Files and their descriptors. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

bool file_is_same(const struct stat *one, const struct stat *other);

/** Whether both paths lead to one regular file, which exists. */
bool file_is_named_twice(const char *path, const char *other);

/** Raise the limit on open descriptors toward `wanted`. Returns what it then is, up to that. */
int64_t file_raise_limit(int64_t wanted);

/** Close `*fd` unless it is -1, and make it -1. */
void file_close(int *fd);

/** Fill in for a closed stdin, stdout or stderr: no other file takes it, and using it still fails.
 */
void file_plug_closed_streams(void);
