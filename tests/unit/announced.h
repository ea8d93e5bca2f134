/** Announcements as text, so that a table row can state one whole. */
#pragma once

#include "limit/announcement.h"

/** Mon, 04 Jan 2027 12:10:00 GMT */
#define NOW (1799064600 * USEC_SECOND)

static inline void describe_number(GString *text, const char *before, int64_t value, double scale) {
    g_string_append(text, before);
    if (value == ANNOUNCED_NOTHING) {
        g_string_append_c(text, '?');
    } else {
        g_string_append_printf(text, "%.15g", (double)value / scale);
    }
}

/** Such as "@core retry 2 [hour 7/900 in 40 per 3600]", with times in seconds. Free with g_free. */
static inline char *describe(const struct announcement *announcement) {
    static const char *const hints[] = {
        [HINT_NONE] = "", [HINT_LIMITED] = " limited", [HINT_FINAL] = " final"};
    GString *text = g_string_new(NULL);
    if (*announcement->resource) {
        g_string_append_printf(text, "@%s", announcement->resource);
    }
    if (announcement->retry_after != ANNOUNCED_NOTHING) {
        describe_number(text, " retry ", announcement->retry_after, USEC_SECOND);
    }
    g_string_append(text, hints[announcement->hint]);
    for (size_t i = 0; i < announcement->count; i++) {
        const struct announced *quota = &announcement->quotas[i];
        g_string_append_printf(text, " [%s", quota->name);
        describe_number(text, *quota->name ? " " : "", quota->remaining, AMOUNT_ONE);
        describe_number(text, "/", quota->limit, AMOUNT_ONE);
        if (quota->unit != UNIT_REQUESTS) {
            g_string_append_printf(text, " %s", cost_unit_name(quota->unit));
        }
        if (quota->reset_after != ANNOUNCED_NOTHING) {
            describe_number(text, quota->refills ? " full in " : " in ", quota->reset_after,
                            USEC_SECOND);
        }
        if (quota->window != ANNOUNCED_NOTHING) {
            describe_number(text, " per ", quota->window, USEC_SECOND);
        }
        g_string_append_c(text, ']');
    }
    return g_strchug(g_string_free(text, false));
}
