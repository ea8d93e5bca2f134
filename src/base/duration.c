#include "base/duration.h"

#include "base/decimal.h"

#include <string.h>

static const struct {
    const char *names[5];
    usec length;
} units[] = {
    {{"ms"}, USEC_MS},
    {{"s", "sec", "secs", "second", "seconds"}, USEC_SECOND},
    {{"m", "min", "mins", "minute", "minutes"}, USEC_MINUTE},
    {{"h", "hr", "hrs", "hour", "hours"}, USEC_HOUR},
    {{"d", "day", "days"}, USEC_DAY},
};

usec duration_unit(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        for (size_t n = 0; n < G_N_ELEMENTS(units[i].names) && units[i].names[n]; n++) {
            if (g_ascii_strcasecmp(name, units[i].names[n]) == 0) {
                return units[i].length;
            }
        }
    }
    return 0;
}

bool duration_parse(usec *out, const char *text, GError **error) {
    usec total = 0;
    const char *at = text;
    do {
        const size_t digits = strspn(at, "0123456789.");
        const size_t letters = strcspn(at + digits, "0123456789.");
        g_autofree char *name = g_strndup(at + digits, letters);
        const bool bare = at == text && letters == 0;
        const usec unit = bare ? USEC_SECOND : duration_unit(name);
        if (digits == 0 || unit == 0) {
            return error_set(error, ERROR_USAGE, "not a duration; write 250ms, 1.5s, 10m or 1h30m");
        }

        usec part = 0;
        const char *end = at;
        if (!decimal_scan(&part, &end, unit, DURATION_MAX - total) || end != at + digits) {
            return error_set(error, ERROR_USAGE, "not a duration of ten years or less");
        }
        total += part;
        at = end + letters;
    } while (*at);
    *out = total;
    return true;
}

struct duration_text duration_format(usec duration) {
    struct duration_text out = {""};
    if (duration < USEC_SECOND) {
        g_snprintf(out.text, sizeof out.text, "%.3gms", (double)duration / USEC_MS);
    } else if (duration < USEC_MINUTE) {
        g_snprintf(out.text, sizeof out.text, "%.3gs", (double)duration / USEC_SECOND);
    } else {
        usec rest = duration + USEC_SECOND / 2;
        size_t used = 0;
        for (size_t i = G_N_ELEMENTS(units) - 1; units[i].length >= USEC_SECOND; i--) {
            if (rest >= units[i].length) {
                used += (size_t)g_snprintf(out.text + used, sizeof out.text - used,
                                           "%" G_GINT64_FORMAT "%s", rest / units[i].length,
                                           units[i].names[0]);
                rest %= units[i].length;
            }
        }
    }
    return out;
}
