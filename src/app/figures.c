#include "app/figures.h"

#include "base/duration.h"
#include "output/escape.h"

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

/* A decision is written by hand: through jansson and printf it costs more than deciding does. */
static void append_whole(GString *out, int64_t number) {
    char digits[20];
    size_t start = sizeof digits;
    do {
        digits[--start] = (char)('0' + number % 10);
        number /= 10;
    } while (number > 0);
    g_string_append_len(out, digits + start, (gssize)(sizeof digits - start));
}

void figures_append_amount(GString *out, amount quantity) {
    append_whole(out, quantity / AMOUNT_ONE);
    amount rest = quantity % AMOUNT_ONE;
    if (rest > 0) {
        g_string_append_c(out, '.');
    }
    for (; rest > 0; rest = rest * 10 % AMOUNT_ONE) {
        append_whole(out, rest * 10 / AMOUNT_ONE);
    }
}

static void append_summary(GString *out, const struct summary *summary) {
    g_string_append(out, ",\"limit\":");
    if (summary->limit > 0) {
        figures_append_amount(out, summary->limit);
    } else {
        g_string_append(out, "null");
    }
    if (summary->limit != 0) {
        g_string_append(out, ",\"remaining\":");
        figures_append_amount(out, summary->remaining);
        g_string_append(out, ",\"reset_ms\":");
        append_whole(out, usec_to_ms(summary->reset_at));
    } else {
        g_string_append(out, ",\"remaining\":null,\"reset_ms\":null");
    }
    if (summary->unit != UNIT_REQUESTS) {
        g_string_append(out, ",\"unit\":");
        escape_json(out, cost_unit_name(summary->unit));
    }
}

/* A random UUID, in quotes. */
static void append_token(GString *out) {
    char token[] = "\"xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx\"";
    uint32_t bits = 0;
    unsigned used = 0;
    for (char *at = token; *at; at++) {
        if (*at == 'x' || *at == 'y') {
            bits = used++ % 8 == 0 ? g_random_int() : bits >> 4;
            *at = "0123456789abcdef"[*at == 'x' ? bits % 16 : 8 + bits % 4];
        }
    }
    g_string_append(out, token);
}

void figures_append_decision(GString *out, const struct ask *ask, usec now) {
    const bool allowed = ask->answer == ANSWER_GRANTED;
    g_string_append(out, allowed ? "{\"allowed\":true" : "{\"allowed\":false");
    append_summary(out, &ask->summary);
    g_string_append(out, ",\"retry_after_ms\":");
    append_whole(out, usec_to_ms(ask_retry_after(ask, now)));
    g_string_append(out, ",\"time_ms\":");
    append_whole(out, ask->summary.time / USEC_MS);
    g_string_append(out, ",\"token\":");
    if (allowed) {
        append_token(out);
    } else {
        g_string_append(out, "null");
    }
    g_string_append(out, "}\n");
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
