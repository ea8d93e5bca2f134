/** Rows of a CSV or TSV file, one at a time. */
#pragma once

#include "input/reader.h"

#include <csv.h>

/** The fields down to `problem` describe the row last read. */
struct row {
    GString *text;        /**< As it was written, but with LF inside quotes. */
    GString *cells;       /**< Each cell and then a NUL. Space outside quotes is dropped. */
    size_t count;         /**< How many cells there are. */
    size_t filled;        /**< How many are not empty. */
    size_t width;         /**< How many there are, up to the last that is not empty. */
    int64_t line;         /**< Where it starts. */
    bool has_stray_quote; /**< As in: 5" disk. */
    char separator;
    const char *problem; /**< Why the cells cannot be trusted, or NULL. */

    guint *starts; /* Of each cell in `cells`. */
    size_t capacity;
    struct csv_parser parser;
    bool unfinished;
};

struct row *row_new(char separator);
void row_free(struct row *row);

/** Read on to the next row that is not empty. After READ_WAIT, call again with the same `row`. */
enum read_status row_read(struct row *row, struct reader *reader, GError **error);

/** The cell at `index`, from 0; NULL past the last. */
const char *row_cell(const struct row *row, size_t index);
