#include "output/report/chart.h"

#include "base/duration.h"

#include <math.h>

#define WIDTH 960
#define LEFT 56
#define RIGHT 24
#define ABOVE 8
#define BELOW 24
#define PLOT_WIDTH (WIDTH - LEFT - RIGHT)
#define TIME_TICKS 10
#define VALUE_TICK_HEIGHT 28

/* The least of 1, 2, 5, 10 and so on that is no less than `least`. */
static double round_step(double least) {
    const double power = pow(10, floor(log10(fmax(least, 1))));
    const double lead = least / power;
    return power * (lead <= 1 ? 1 : lead <= 2 ? 2 : lead <= 5 ? 5 : 10);
}

static double time_step(double least_ms) {
    static const double seconds[] = {15,  30,   60,   120,  300,   600,
                                     900, 1800, 3600, 7200, 21600, 43200};
    if (least_ms <= 10000) {
        return round_step(least_ms);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(seconds); i++) {
        if (seconds[i] * 1000 >= least_ms) {
            return seconds[i] * 1000;
        }
    }
    const double day_ms = (double)USEC_DAY / (double)USEC_MS;
    return round_step(least_ms / day_ms) * day_ms;
}

static double x_of(const struct chart *chart, double slot) {
    return LEFT + PLOT_WIDTH * slot / (double)chart->timeline->used;
}

static double y_of(const struct chart *chart, double value) {
    return ABOVE + chart->height * (1 - value / chart->top);
}

static void draw_times(const struct chart *chart) {
    const double slot_ms = (double)chart->timeline->slot_ms;
    const double span = slot_ms * (double)chart->timeline->used;
    const double step = time_step(span / TIME_TICKS);
    for (int tick = 0; tick * step <= span; tick++) {
        g_string_append_printf(chart->out, "<text x='%.1f' y='%d' text-anchor='middle'>%s</text>",
                               x_of(chart, tick * step / slot_ms), ABOVE + chart->height + 17,
                               tick > 0 ? duration_format((usec)(tick * step) * USEC_MS).text
                                        : "0");
    }
}

static void draw_value(const struct chart *chart, double value) {
    const double scale = value >= 1e6 ? 1e6 : value >= 1e4 ? 1e3 : 1;
    chart_level(chart, "grid", value);
    g_string_append_printf(chart->out, "<text x='%d' y='%.1f' text-anchor='end'>%g%s</text>",
                           LEFT - 8, y_of(chart, value) + 4, value / scale,
                           value >= 1e6   ? "M"
                           : value >= 1e4 ? "k"
                                          : "");
}

struct chart chart_begin(GString *out, const struct timeline *timeline, const char *label,
                         int height, double highest) {
    highest = fmax(highest, 1);
    const double step = round_step(highest * VALUE_TICK_HEIGHT / height);
    const struct chart chart = {out, timeline, height, ceil(highest / step) * step};
    g_string_append_printf(out, "<svg viewBox='0 0 %d %d' role='img' aria-label='%s'>", WIDTH,
                           ABOVE + height + BELOW, label);
    for (int tick = 0; tick * step <= chart.top; tick++) {
        draw_value(&chart, tick * step);
    }
    draw_times(&chart);
    return chart;
}

void chart_end(const struct chart *chart) {
    g_string_append(chart->out, "</svg>\n");
}

/* One outline for all, so that neighbours show no seam. */
void chart_bars(const struct chart *chart, const char *style, const double *values) {
    const size_t used = chart->timeline->used;
    g_string_append_printf(chart->out, "<path class='%s' d='M%d %.1f", style, LEFT, y_of(chart, 0));
    double level = 0;
    for (size_t slot = 0; slot <= used; slot++) {
        const double value = slot < used ? fmax(values[slot], 0) : 0;
        if (value != level) {
            g_string_append_printf(chart->out, "H%.1fV%.1f", x_of(chart, (double)slot),
                                   y_of(chart, value));
            level = value;
        }
    }
    g_string_append(chart->out, "Z'/>");
}

void chart_bands(const struct chart *chart, const char *style, const double *values) {
    double heights[TIMELINE_SLOTS];
    for (size_t slot = 0; slot < TIMELINE_SLOTS; slot++) {
        heights[slot] = values[slot] > 0 ? chart->top : 0;
    }
    chart_bars(chart, style, heights);
}

void chart_level(const struct chart *chart, const char *style, double value) {
    g_string_append_printf(chart->out, "<path class='%s' d='M%d %.1fh%d'/>", style, LEFT,
                           y_of(chart, value), PLOT_WIDTH);
}
