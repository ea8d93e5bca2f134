/** A table's header. Names match in any letter case, and with space, `_` and `-` alike. */
#pragma once

#include "input/row.h"

enum {
    COLUMN_MISSING = -1,
    COLUMN_AMBIGUOUS = -2, /**< Several match, and not just one of them exactly. */
};

struct columns;

struct columns *columns_new(const struct row *header);
void columns_free(struct columns *columns);

/** The column's index from 0, COLUMN_MISSING or COLUMN_AMBIGUOUS. */
int columns_find(struct columns *columns, const char *name);

/** The names in order, without outer space, ending in NULL. */
const char *const *columns_names(const struct columns *columns);
size_t columns_count(const struct columns *columns);
