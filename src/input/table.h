/** The records of a CSV or TSV file. */
#pragma once

#include "input/layout.h"

struct table;

/** Read down to the first row of data. `layout` is what layout_find() has just seen in `reader`. */
struct table *table_new(const struct layout *layout, struct reader *reader,
                        const struct record_needs *needs, GError **error);
void table_free(struct table *table);

enum read_status table_next(struct table *table, struct reader *reader, struct record *out,
                            GError **error);

bool table_has_column(const struct table *table, const char *name);

/** Its `header` is borrowed. */
struct input_shape table_shape(const struct table *table);
