/** What a job spends: amounts of units such as requests or tokens. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/** A quantity of some unit, in thousandths, so that a cost of 0.5 is exact. */
typedef int64_t amount;

#define AMOUNT_ONE ((amount)1000)
#define AMOUNT_MAX (1000000000000 * AMOUNT_ONE)

/** A unit is the GQuark of its name. This is the unnamed one, which counts requests. */
#define UNIT_REQUESTS ((GQuark)0)

/** How many named units one job may spend. */
#define COST_NAMED_MAX 3

/** A plain value: copy it freely. All zeros is a cost of nothing. */
struct cost {
    amount requests;
    amount named[COST_NAMED_MAX];
    GQuark units[COST_NAMED_MAX]; /**< Of `named`; unused places are 0. */
};

/** What a job spends unless it says otherwise. */
#define COST_DEFAULT ((struct cost){.requests = AMOUNT_ONE})

/** One --settle UNIT=PATH: where a reply says what was really spent. */
struct settlement {
    GQuark unit;
    const char *path; /**< Dotted, as in "usage.total_tokens" or "results.0.cost". */
};

/** Parse a unit's name: letters, then also digits, `_` and `-`. "requests" is the unnamed unit. */
bool cost_parse_unit(GQuark *out, const char *name, GError **error);

/** The unit's name; "requests" for the unnamed one. */
const char *cost_unit_name(GQuark unit);

/** Parse a number from 0 to AMOUNT_MAX, such as "3" or "0.5". */
bool cost_parse_amount(amount *out, const char *text, GError **error);

/** An amount as a number of whole units, for printing with "%.15g". */
double cost_units(amount quantity);

/** How much of `unit` the cost has; 0 if it names none. */
amount cost_get(const struct cost *cost, GQuark unit);

/** Set how much of `unit` the cost has. Fails on one named unit too many. */
bool cost_set(struct cost *cost, GQuark unit, amount quantity, GError **error);

/** Add `times` times `part`, which may be negative. Sums stay between 0 and far below overflow. */
void cost_add(struct cost *sum, const struct cost *part, int64_t times);
