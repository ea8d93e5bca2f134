/** Telling a spreadsheet's row of totals from its data, by adding the columns up. */
#pragma once

#include "input/row.h"

struct totals;

struct totals *totals_new(void);
void totals_free(struct totals *totals);

/**
 * Give it each row in turn. Returns whether this one holds nothing but a word such as "Total" and
 * sums of the rows above.
 */
bool totals_take(struct totals *totals, const struct row *row);
