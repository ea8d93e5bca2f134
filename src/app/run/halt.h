/** --halt: when enough jobs have gone wrong to stop the run. */
#pragma once

#include "cli/options.h"
#include "job/outcome.h"

/** All zeros at the start. */
struct halt {
    int64_t read; /**< The caller counts these. */
    int64_t invalid;
    int64_t ended;    /**< Of the valid ones. */
    int64_t failures; /**< Likewise. */
};

/** Count a result, and say whether the run should stop. */
bool halt_count(struct halt *halt, const struct options_halt *options, enum job_status status);
