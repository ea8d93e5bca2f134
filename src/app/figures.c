#include "app/figures.h"

#include "base/duration.h"

#include <stdio.h>

static json_t *number_of(amount quantity) {
    return quantity % AMOUNT_ONE == 0 ? json_integer(quantity / AMOUNT_ONE)
                                      : json_real(cost_units(quantity));
}

void figures_set_summary(json_t *object, const struct summary *summary) {
    const bool known = summary->limit != 0;
    json_object_set_new(object, "limit",
                        summary->limit > 0 ? number_of(summary->limit) : json_null());
    json_object_set_new(object, "remaining", known ? number_of(summary->remaining) : json_null());
    json_object_set_new(object, "reset_ms",
                        known ? json_integer(usec_to_ms(summary->reset_at)) : json_null());
    if (summary->unit != UNIT_REQUESTS) {
        figures_set_text(object, "unit", cost_unit_name(summary->unit));
    }
}

void figures_set_text(json_t *object, const char *name, const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    json_object_set_new(object, name, json_string(valid));
}

void figures_print(json_t *value) {
    json_dumpf(value, stdout, JSON_COMPACT | JSON_REAL_PRECISION(15));
    putchar('\n');
    json_decref(value);
}

char *figures_wait(usec wait) {
    g_autoptr(GDateTime) end =
        g_date_time_new_from_unix_local((usec_unix() + wait) / USEC_SECOND + 1);
    g_autofree char *clock = g_date_time_format(end, wait < USEC_DAY / 2 ? "%T" : "%F %T");
    return g_strdup_printf("%s, until %s", duration_format(wait).text, clock);
}

const char *figures_cause(enum hold hold) {
    static const char *const causes[HOLD_COUNT] = {
        [HOLD_NONE] = "not its turn",
        [HOLD_RATE] = "rate limit reached",
        [HOLD_SLOTS] = "every slot is taken",
        [HOLD_PROBE] = "the quota is not known yet",
        [HOLD_PACE] = "keeping the pace that the server allows",
        [HOLD_QUOTA] = "quota spent",
        [HOLD_PAUSE] = "told to slow down",
        [HOLD_STORE] = "the store is unavailable",
        [HOLD_BREAKER] = "the breaker is open",
    };
    return causes[hold];
}
