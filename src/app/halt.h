/** --halt: when enough jobs have gone wrong to stop the run. */
#pragma once

#include "cli/options.h"
#include "job/outcome.h"

/** All zeros at the start. */
struct halt {
    int64_t ended;
    int64_t failures;
};

/** Count a result, and say whether the run should stop. */
bool halt_count(struct halt *halt, const struct options_halt *options, enum job_status status);
