/** Where a table starts and what parts its cells, told from its first rows. */
#pragma once

#include "input/input.h"
#include "input/record.h"

struct layout {
    char separator;
    int64_t first_line; /**< Of the header or the first row of data; above it is a title. */
    bool has_header;
    bool is_url_list; /**< One column of URLs, with no header that names it. */
};

/** Looks ahead, and reads nothing. READ_END if the table is empty. */
enum read_status layout_find(struct layout *out, struct reader *reader, enum input_format format,
                             enum input_first_row first_row, const struct record_needs *needs,
                             GError **error);
