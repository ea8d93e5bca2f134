/** The lines of one file, pipe or terminal, decoded to UTF-8 if asked, without ever blocking. */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define READER_RECORD_MAX ((size_t)16 << 20)
#define READER_TOO_LONG "a record is longer than the limit of 16 MiB"

enum read_status {
    READ_OK,
    READ_WAIT, /**< Try again when the descriptor is readable. Never for a regular file. */
    READ_END,
    READ_TOO_LONG, /**< Over READER_RECORD_MAX. The next call goes on after that line. */
    READ_ERROR,
};

struct reader;

/** "-" is stdin, which is neither changed nor closed. `encoding` may be NULL. */
struct reader *reader_open(const char *path, const char *encoding, bool nul_separated,
                           GError **error);
void reader_close(struct reader *reader);

int reader_fd(const struct reader *reader);
bool reader_is_nul_separated(const struct reader *reader);

/** Append the next line to `line`, less its ending and any BOM. The limit is on all of `line`. */
enum read_status reader_line(struct reader *reader, GString *line, GError **error);

/** The number of the line last returned, from 1. */
int64_t reader_line_number(const struct reader *reader);

/** Look ahead: what is read from here on is read again after reader_rewind(). */
void reader_mark(struct reader *reader);
void reader_rewind(struct reader *reader);

/** Whether any of `words` occurs in the bytes of a regular file. True if that cannot be told. */
bool reader_may_contain(const struct reader *reader, const char *const *words);
