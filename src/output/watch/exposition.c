#include "output/watch/exposition.h"

#include <stdbool.h>

static const usec bounds[EXPOSITION_BUCKETS] = {
    100,     250,      500,      1000,     2500,      5000,      10000,
    25000,   50000,    100000,   250000,   500000,    1000000,   2500000,
    5000000, 10000000, 25000000, 50000000, 100000000, 250000000, 500000000,
};

static void begin(struct exposition *out, const char *name, const char *type, const char *help) {
    out->name = name;
    g_string_append_printf(out->text, "# HELP ratelim_%s %s\n# TYPE ratelim_%s %s\n", name, help,
                           name, type);
}

void exposition_counter(struct exposition *out, const char *name, const char *help) {
    begin(out, name, "counter", help);
}

void exposition_gauge(struct exposition *out, const char *name, const char *help) {
    begin(out, name, "gauge", help);
}

static void append_label(GString *text, bool is_first, const char *name, const char *value) {
    g_autofree char *valid = g_utf8_make_valid(value, -1);
    g_string_append_printf(text, "%c%s=\"", is_first ? '{' : ',', name);
    for (const char *c = valid; *c; c++) {
        if (*c == '\\' || *c == '"' || *c == '\n') {
            g_string_append_c(text, '\\');
        }
        g_string_append_c(text, *c == '\n' ? 'n' : *c);
    }
    g_string_append_c(text, '"');
}

void exposition_sample(struct exposition *out, double value, ...) {
    g_string_append_printf(out->text, "ratelim_%s", out->name);
    int labels = 0;
    if (out->id) {
        append_label(out->text, labels++ == 0, "id", out->id);
    }
    va_list args;
    va_start(args, value);
    const char *name = NULL;
    while ((name = va_arg(args, const char *))) {
        append_label(out->text, labels++ == 0, name, va_arg(args, const char *));
    }
    va_end(args);
    g_string_append_printf(out->text, "%s %.15g\n", labels > 0 ? "}" : "", value);
}

static double seconds(usec time) {
    return (double)time / (double)USEC_SECOND;
}

void exposition_histogram(struct exposition *out, const char *name, const char *help,
                          const struct exposition_histogram *histogram) {
    begin(out, name, "histogram", help);
    g_autofree char *bucket = g_strconcat(name, "_bucket", NULL);
    g_autofree char *sum = g_strconcat(name, "_sum", NULL);
    g_autofree char *count = g_strconcat(name, "_count", NULL);
    struct exposition part = {out->text, out->id, bucket};
    int64_t so_far = 0;
    for (size_t i = 0; i < EXPOSITION_BUCKETS; i++) {
        g_autofree char *bound = g_strdup_printf("%g", seconds(bounds[i]));
        so_far += histogram->buckets[i];
        exposition_sample(&part, (double)so_far, "le", bound, NULL);
    }
    exposition_sample(&part, (double)histogram->count, "le", "+Inf", NULL);
    part.name = sum;
    exposition_sample(&part, seconds(histogram->sum), NULL);
    part.name = count;
    exposition_sample(&part, (double)histogram->count, NULL);
}

void exposition_observe(struct exposition_histogram *histogram, usec duration) {
    histogram->count++;
    histogram->sum += duration;
    for (size_t i = 0; i < EXPOSITION_BUCKETS; i++) {
        if (duration <= bounds[i]) {
            histogram->buckets[i]++;
            return;
        }
    }
}
