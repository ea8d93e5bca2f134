/** Guessing which name a mistyped word was meant to be. */
#pragma once

#include <stddef.h>

/** Start with all zeros. `name` stays NULL until some name is close enough. */
struct suggestion {
    const char *name;
    size_t distance;
};

/** Keep `name` in `best` if it is the closest so far to `typed`. Letter case does not count. */
void suggest_consider(struct suggestion *best, const char *typed, const char *name);
