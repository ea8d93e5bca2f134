/** Whether the limits that were declared touch the jobs at all: a typing slip must not lift one. */
#pragma once

#include "cli/options.h"
#include "job/job.h"
#include "output/log.h"

struct coverage {
    const struct options_limits *limits;
    int64_t jobs;
    struct cost units;       /**< Each that some job spends, as an amount of 1. */
    GHashTable *unseen_keys; /**< Of --rate-for. */
};

void coverage_init(struct coverage *coverage, const struct options_limits *limits);
void coverage_clear(struct coverage *coverage);

void coverage_note(struct coverage *coverage, const struct job *job);

/** Fails with ERROR_USAGE if there have been jobs, and none spends the unit of some rate. */
bool coverage_check_units(const struct coverage *coverage, GError **error);

/** At the end of the input: name each key of --rate-for that no job had. */
void coverage_tell_keys(const struct coverage *coverage, struct log *log);
