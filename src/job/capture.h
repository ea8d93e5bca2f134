/** What an attempt printed or downloaded: in memory while small, then in a scratch file. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/** All zeros is an empty capture. Move one by copying the struct and zeroing the source. */
struct capture {
    int64_t size;
    char *memory;     /**< All the bytes, unless `on_disk`. */
    size_t allocated; /**< Of `memory`. */
    bool on_disk;
    int fd; /**< When `on_disk`: the bytes, from offset 0. */
};

/** Fails with ERROR_WRITE. */
bool capture_append(struct capture *capture, const void *data, size_t size, GError **error);

/** Copy out `size` bytes from `offset`; they must exist. Fails with ERROR_WRITE. */
bool capture_read(const struct capture *capture, int64_t offset, void *data, size_t size,
                  GError **error);

/** The first `max` bytes at most, NUL-terminated; empty if they cannot be read back. */
GString *capture_head(const struct capture *capture, size_t max);

/** Whether the last byte is a newline. */
bool capture_ends_line(const struct capture *capture);

/** Release the bytes, leaving the capture empty. */
void capture_clear(struct capture *capture);
