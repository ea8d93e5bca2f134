/** The lines of a list that matter: no blanks, and in lists that people write, no comments. */
#pragma once

#include "input/record.h"

struct lines {
    GString *text; /**< The line last read. */
    int64_t line;  /**< Where it starts. */
    bool continued;
    size_t scanned; /* For shell_line_has_comment(). */
};

/**
 * Read the next line as `kind` wants it: commands are joined over a backslash, and only
 * RECORD_LINE keeps its outer space. After READ_WAIT, call again with the same `lines`.
 */
enum read_status lines_next(struct lines *lines, struct reader *reader, enum record_kind kind,
                            GError **error);
