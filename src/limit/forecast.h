/** When jobs would start under declared limits, if each arrived the moment that it could. */
#pragma once

#include "limit/ledger.h"

struct forecast {
    struct ledger ledger;
    usec time;
};

/** Begin at `time` with every limit unspent. */
void forecast_init(struct forecast *forecast, const struct terms *terms, usec time);
void forecast_clear(struct forecast *forecast);

/** Returns when the next job starts. Its cost must be within every limit. */
usec forecast_add(struct forecast *forecast, const struct cost *cost);
