#include "base/cost.h"

#include <math.h>
#include <string.h>

#define UNIT_NAME_MAX 32

bool cost_parse_unit(GQuark *out, const char *name, GError **error) {
    const size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-");
    if (!g_ascii_isalpha(*name) || name[length] || length > UNIT_NAME_MAX) {
        return error_set(error, ERROR_USAGE, "\"%.40s\" is not a unit's name, such as tokens",
                         name);
    }
    /* Headers spell input-tokens, and JSON input_tokens. */
    g_autofree char *plain = g_strdelimit(g_ascii_strdown(name, -1), "-", '_');
    static const char *const unnamed[] = {"requests", "request", "req", "reqs", "r", NULL};
    *out = g_strv_contains(unnamed, plain) ? UNIT_REQUESTS : g_quark_from_string(plain);
    return true;
}

const char *cost_unit_name(GQuark unit) {
    return unit == UNIT_REQUESTS ? "requests" : g_quark_to_string(unit);
}

bool cost_parse_amount(amount *out, const char *text, GError **error) {
    char *end = NULL;
    const double units = g_ascii_strtod(text, &end);
    if (!*text || *end || text[strspn(text, G_CSET_DIGITS ".eE+-")] || strchr("+-", *text) ||
        units > cost_units(AMOUNT_MAX)) {
        return error_set(error, ERROR_USAGE, "\"%.40s\" is not a number from 0 to a trillion",
                         text);
    }
    /* However small, a cost is not free. */
    *out = MAX(llround(units * AMOUNT_ONE), units > 0);
    return true;
}

double cost_units(amount quantity) {
    return (double)quantity / AMOUNT_ONE;
}

amount cost_get(const struct cost *cost, GQuark unit) {
    if (unit == UNIT_REQUESTS) {
        return cost->requests;
    }
    for (size_t i = 0; i < COST_NAMED_MAX; i++) {
        if (cost->units[i] == unit) {
            return cost->named[i];
        }
    }
    return 0;
}

bool cost_set(struct cost *cost, GQuark unit, amount quantity, GError **error) {
    if (unit == UNIT_REQUESTS) {
        cost->requests = quantity;
        return true;
    }
    for (size_t i = 0; i < COST_NAMED_MAX; i++) {
        if (cost->units[i] == unit || cost->units[i] == 0) {
            cost->units[i] = unit;
            cost->named[i] = quantity;
            return true;
        }
    }
    return error_set(error, ERROR_USAGE, "a cost has at most %d named units", COST_NAMED_MAX);
}

static amount add(amount sum, amount part, int64_t times) {
    const amount most = 1000 * AMOUNT_MAX;
    amount product = 0;
    if (__builtin_mul_overflow(part, times, &product) || product > most) {
        return most;
    }
    return CLAMP(sum + product, 0, most);
}

void cost_add(struct cost *sum, const struct cost *part, int64_t times) {
    sum->requests = add(sum->requests, part->requests, times);
    for (size_t i = 0; i < COST_NAMED_MAX && part->units[i]; i++) {
        const GQuark unit = part->units[i];
        cost_set(sum, unit, add(cost_get(sum, unit), part->named[i], times), NULL);
    }
}
