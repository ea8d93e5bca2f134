/** Plain decimal numbers, read exactly: no sign, exponent, hex or locale. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/**
 * Read digits with an optional fraction at `*text`, times `scale` and rounded up, and step past
 * them. Fails, changing nothing, when there is no digit or the result is over `max`.
 */
bool decimal_scan(int64_t *out, const char **text, int64_t scale, int64_t max);
