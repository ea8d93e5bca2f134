/** Durations as people write and read them. */
#pragma once

#include "base/error.h"
#include "base/usec.h"

/** The longest duration accepted. */
#define DURATION_MAX (3660 * USEC_DAY)

/** Parse "250ms", "1.5s", "1h30m" or bare seconds. On failure, leaves `out` alone. */
bool duration_parse(usec *out, const char *text, GError **error);

/** The length of a unit such as "s", "min" or "hours"; 0 if `name` is none. */
usec duration_unit(const char *name);

struct duration_text {
    char text[32];
};

/** Such as "250ms", "1.5s" or "41m12s". Use as `duration_format(wait).text`. */
struct duration_text duration_format(usec duration);
