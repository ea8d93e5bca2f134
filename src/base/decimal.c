#include "base/decimal.h"

#include <glib.h>

/* Times the largest scale in use, a day in microseconds, this still fits. */
#define FINEST_FRACTION 10000000

bool decimal_scan(int64_t *out, const char **text, int64_t scale, int64_t max) {
    const char *at = *text;
    if (!g_ascii_isdigit(at[0]) && !(at[0] == '.' && g_ascii_isdigit(at[1]))) {
        return false;
    }

    int64_t whole = 0;
    for (; g_ascii_isdigit(*at); at++) {
        if (__builtin_mul_overflow(whole, 10, &whole) ||
            __builtin_add_overflow(whole, *at - '0', &whole) || whole > max / scale) {
            return false;
        }
    }

    int64_t fraction = 0;
    int64_t divisor = 1;
    if (at[0] == '.' && g_ascii_isdigit(at[1])) {
        for (at++; g_ascii_isdigit(*at); at++) {
            if (divisor < FINEST_FRACTION) {
                fraction = fraction * 10 + (*at - '0');
                divisor *= 10;
            }
        }
    }

    const int64_t part = (fraction * scale + divisor - 1) / divisor;
    if (part > max - whole * scale) {
        return false;
    }
    *out = whole * scale + part;
    *text = at;
    return true;
}
