/** One chart over the time of a run, as inline SVG. Its looks come from the page's classes. */
#pragma once

#include "output/report/timeline.h"

#include <glib.h>

struct chart {
    GString *out;
    const struct timeline *timeline;
    int height;
    double top; /**< The value at the top of the axis. */
};

/** Draws the axes, with room for values up to `highest`. `label` must need no escapes. */
struct chart chart_begin(GString *out, const struct timeline *timeline, const char *label,
                         int height, double highest);
void chart_end(const struct chart *chart);

/** `values` has one for each slot, NAN for none. */
void chart_bars(const struct chart *chart, const char *style, const double *values);

/** The full height, wherever a value is above 0. */
void chart_bands(const struct chart *chart, const char *style, const double *values);

void chart_level(const struct chart *chart, const char *style, double value);
