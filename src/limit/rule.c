#include "limit/rule.h"

#include "base/decimal.h"
#include "base/duration.h"

#include <math.h>
#include <string.h>

static bool parse_period(usec *out, const char *text, GError **error) {
    *out = duration_unit(text);
    if (*out == 0 && (!duration_parse(out, text, NULL) || *out == 0)) {
        return error_set(error, ERROR_USAGE, "\"%s\" is not a period; write s, min, hour or 15m",
                         text);
    }
    return true;
}

bool rule_parse(struct rule *out, const char *text, GError **error) {
    /* Finer than an amount, so that 0.0001/s is exact. */
    const int64_t scale = 1000000;
    int64_t count = 0;
    const char *at = text;
    if (!decimal_scan(&count, &at, scale, AMOUNT_MAX / AMOUNT_ONE * scale) || count == 0) {
        return error_set(error, ERROR_USAGE,
                         "start with a number above 0 and up to a trillion, as in 20/s");
    }
    const char *slash = strchr(at, '/');
    if (!slash) {
        const int digits = (int)(at - text);
        return error_set(error, ERROR_USAGE, "add a period, as in %.*s/s or %.*s/m", digits, text,
                         digits, text);
    }

    struct rule rule = {.count = count / scale * AMOUNT_ONE};
    g_autofree char *unit = g_strstrip(g_strndup(at, (size_t)(slash - at)));
    g_autofree char *period = g_strstrip(g_strdup(slash + 1));
    if (g_regex_match_simple("^(k|e[0-9]+)$", unit, G_REGEX_CASELESS, 0)) {
        return error_set(error, ERROR_USAGE, "write the number out, as in 5000/hour");
    }
    if ((*unit && !cost_parse_unit(&rule.unit, unit, error)) ||
        !parse_period(&rule.period, period, error)) {
        return false;
    }

    if (count % scale != 0) {
        if (rule.unit != UNIT_REQUESTS) {
            return error_set(error, ERROR_USAGE, "give a whole number of %s", unit);
        }
        const double spacing = ceil((double)rule.period * (double)scale / (double)count);
        if (spacing > (double)DURATION_MAX) {
            return error_set(error, ERROR_USAGE, "that is less than one in ten years");
        }
        rule.count = AMOUNT_ONE;
        rule.period = (usec)spacing;
    }
    rule_configure(&rule, ALGORITHM_WINDOW, 0, RULE_MARGIN_AUTO);
    *out = rule;
    return true;
}

/* 2% of the span, but enough for a short one to survive a scheduler's hiccup. */
static usec default_margin(usec span) {
    return CLAMP(span / 50, MIN(5 * USEC_MS, span / 10), USEC_SECOND);
}

void rule_configure(struct rule *rule, enum algorithm algorithm, amount burst, usec margin) {
    rule->algorithm = algorithm;
    rule->burst = burst > 0 && rule->unit == UNIT_REQUESTS ? burst : rule->count;
    if (algorithm != ALGORITHM_BUCKET) {
        rule->burst = MIN(rule->burst, rule->count);
    }
    rule->margin = margin == RULE_MARGIN_AUTO ? default_margin(rule_span(rule)) : margin;
}

amount rule_capacity(const struct rule *rule) {
    return rule->algorithm == ALGORITHM_BUCKET ? rule->burst : rule->count;
}

usec rule_time_for(const struct rule *rule, amount quantity) {
    const long double time = ceill((long double)quantity * rule->period / rule->count);
    return (usec)CLAMP(time, -DURATION_MAX, DURATION_MAX);
}

usec rule_span(const struct rule *rule) {
    return rule->algorithm == ALGORITHM_BUCKET ? rule_time_for(rule, rule->burst) : rule->period;
}

bool rule_equal(const struct rule *a, const struct rule *b) {
    return a->unit == b->unit && a->algorithm == b->algorithm && a->count == b->count &&
           a->period == b->period && a->burst == b->burst && a->margin == b->margin;
}

const char *rule_algorithm_name(enum algorithm algorithm) {
    static const char *const names[] = {
        [ALGORITHM_WINDOW] = "window", [ALGORITHM_BUCKET] = "bucket", [ALGORITHM_FIXED] = "fixed"};
    return names[algorithm];
}

struct rule_text rule_format(const struct rule *rule) {
    const struct duration_text period = duration_format(rule->period);
    const bool one_unit = period.text[0] == '1' && duration_unit(period.text + 1) != 0;
    struct rule_text out;
    g_snprintf(out.text, sizeof out.text, "%.15g%s/%s", cost_units(rule->count),
               rule->unit == UNIT_REQUESTS ? "" : cost_unit_name(rule->unit),
               period.text + one_unit);
    return out;
}
