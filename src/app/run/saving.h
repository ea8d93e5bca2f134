/** The --save file of one job, from its first reply until it has its name. */
#pragma once

#include "exec/attempt.h"
#include "output/journal/journal.h"

struct saving {
    /* The caller fills these in. */
    const struct job *job;
    struct journal *journal; /**< NULL without one. */
    const char *method;      /**< Of the options, or NULL. */
    int64_t size;            /**< Of the pages so far. */

    char *draft;      /**< The path of the unfinished file, or NULL. */
    char *conditions; /**< Header lines for a refresh, or NULL. */
};

/** Write what an attempt gave. The file gets its name unless more pages are due. ERROR_WRITE. */
bool saving_add(struct saving *saving, const struct ending *ending, bool is_paged, GError **error);

/** The draft stays on disk. */
void saving_clear(struct saving *saving);
