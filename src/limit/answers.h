/** The middle of a step: granting or denying each ask, once the ledgers have had the news. */
#pragma once

#include "limit/batch.h"

/** What is granted is held until `lease_end`, on the store's clock. */
void answers_give(const struct batch *batch, const struct step_clock *clock, usec lease_end);
