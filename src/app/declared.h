/** The limits that the options declare, as the gate takes them. */
#pragma once

#include "cli/options.h"
#include "store/account.h"

/** The result points into `options`. Clear it with declared_clear(). */
struct book_terms declared_terms(const struct options *options);
void declared_clear(struct book_terms *terms);

/** The longest that an arrival may stay undated without leaving quota idle; 0 with no rate. */
usec declared_dating_cap(const struct options *options);
