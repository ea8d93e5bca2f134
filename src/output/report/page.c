#include "output/report/page.h"

#include "base/duration.h"
#include "output/escape.h"
#include "output/report/chart.h"

#include <inttypes.h>
#include <math.h>

#define TALL 130
#define SHORT 70

static const char head[] =
    "<!doctype html>\n<html lang='en'>\n<meta charset='utf-8'>\n"
    "<meta name='viewport' content='width=device-width,initial-scale=1'>\n"
    "<meta http-equiv='Content-Security-Policy'"
    " content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<style>\n"
    ":root{color-scheme:light dark;--page:#fff;--ink:#1c2430;--soft:#5b6675;--rule:#e1e5eb;"
    "--main:#3b78d8;--faint:#b4cdf3;--bad:#cc3340;--pause:#f7d491;--wait:#e6eaf0}\n"
    "@media(prefers-color-scheme:dark){:root{--page:#12161c;--ink:#e4e9f0;--soft:#98a3b3;"
    "--rule:#2b333f;--main:#5b9bf5;--faint:#2b4a75;--bad:#ff7078;--pause:#6e5320;"
    "--wait:#272f3a}}\n"
    "body{max-width:960px;margin:24px auto;padding:0 16px;background:var(--page);"
    "color:var(--ink);font:15px/1.45 system-ui,sans-serif}\n"
    "h1{font-size:22px;margin:0;overflow-wrap:anywhere}h2{font-size:16px;margin:18px 0 0}\n"
    "p{margin:2px 0 6px;color:var(--soft);font-size:13px}p.warning{color:var(--bad)}\n"
    "dl{display:flex;flex-wrap:wrap;gap:8px 36px;margin:14px 0}dt{color:var(--soft);"
    "font-size:13px}dd{margin:0;font-size:22px;font-weight:600}\n"
    "svg{display:block;width:100%}text{fill:var(--soft);font-size:12px}\n"
    ".main{--c:var(--main)}.faint{--c:var(--faint)}.bad{--c:var(--bad)}"
    ".pause{--c:var(--pause)}.wait{--c:var(--wait)}path{fill:var(--c)}\n"
    ".grid{stroke:var(--rule)}path.limit{stroke:var(--bad);stroke-width:2;stroke-dasharray:6 4}\n"
    "i{display:inline-block;width:10px;height:10px;margin:0 5px 0 12px;background:var(--c)}"
    "i:first-child{margin-left:0}i.limit{height:3px;width:16px;border-top:2px dashed var(--bad)}\n"
    "table{border-collapse:collapse;width:100%;margin-top:6px;font-size:14px}"
    "th,td{padding:6px 16px 6px 0;border-top:1px solid var(--rule);text-align:left;"
    "vertical-align:top}th,small{color:var(--soft)}"
    "td:nth-child(n+3){overflow-wrap:anywhere;min-width:9em}code{font-size:12px}\n"
    "</style>\n";

static void append_text(GString *out, const char *text) {
    g_autoptr(GString) visible = g_string_new(NULL);
    escape_controls(visible, text);
    g_autofree char *escaped = g_markup_escape_text(visible->str, (gssize)visible->len);
    g_string_append(out, escaped);
}

static void write_heading(GString *out, const struct digest *digest, const char *name) {
    g_autoptr(GDateTime) began = g_date_time_new_from_unix_utc(digest->began_ms / 1000);
    g_autofree char *date = g_date_time_format(began, "%F %T");
    append_text(g_string_append(out, "<title>ratelim: "), name);
    append_text(g_string_append(out, "</title>\n<h1>"), name);
    g_string_append_printf(out, "</h1>\n<p>A run of ratelim that began %s UTC.</p>\n", date);
    if (digest->unfinished > 0) {
        g_string_append_printf(out,
                               "<p class='warning'>The events end before the run did. Jobs with "
                               "no result: %" PRId64 ".</p>\n",
                               digest->unfinished);
    }
    if (digest->unreadable > 0) {
        g_string_append_printf(
            out, "<p class='warning'>Lines left out as unreadable: %" PRId64 ". The first is ",
            digest->unreadable);
        append_text(out, digest->first_unreadable);
        g_string_append(out, ".</p>\n");
    }
}

static void write_figure(GString *out, const char *name, int64_t count) {
    g_string_append_printf(out, "<div><dt>%s</dt><dd>%" PRId64 "</dd></div>", name, count);
}

static void write_figures(GString *out, const struct digest *digest) {
    const int64_t *counts = digest->counts;
    g_string_append_printf(out, "<dl><div><dt>Duration</dt><dd>%s</dd></div>",
                           duration_format(digest->elapsed_ms * USEC_MS).text);
    write_figure(out, "Succeeded", counts[EVENTS_COMPLETED]);
    write_figure(out, "Did not succeed", counts[EVENTS_FAILED] + counts[EVENTS_EXPIRED]);
    write_figure(out, "Starts", counts[EVENTS_STARTED]);
    write_figure(out, "Refusals", digest->refusals);
    write_figure(out, "Pauses", counts[EVENTS_LIMITED]);
    if (counts[EVENTS_BREAKER_OPEN] > 0) {
        write_figure(out, "Breakers opened", counts[EVENTS_BREAKER_OPEN]);
    }
    if (counts[EVENTS_STORE_DOWN] > 0) {
        write_figure(out, "Store outages", counts[EVENTS_STORE_DOWN]);
    }
    g_string_append(out, "</dl>\n");
}

static double highest_of(const struct digest *digest, enum series series) {
    return fmax(timeline_highest(&digest->timeline, series), 0);
}

static void write_window(GString *out, const struct digest *digest, size_t index) {
    const struct window *window = &digest->windows[index];
    const enum series series = (enum series)(SERIES_WINDOW + index);
    const double highest = highest_of(digest, series);
    const struct duration_text period = duration_format((usec)(window->period_ms * USEC_MS));
    g_string_append_printf(
        out, "<h2>Starts%s</h2>\n<p><i class='main'></i>in the %s before each %s: at most %.15g",
        window->limit > 0 ? " against the limit" : "", period.text,
        window->is_per_key ? "start, for its key" : "moment", highest);
    if (window->limit > 0) {
        g_string_append_printf(out, "<i class='limit'></i>the limit of %.15g%s", window->limit,
                               window->is_sliding ? "" : ", which this algorithm lets a span pass");
    }
    g_string_append(out, "</p>\n");
    const struct chart chart =
        chart_begin(out, &digest->timeline, "Starts", TALL, fmax(highest, window->limit * 1.05));
    chart_bars(&chart, "main", digest->timeline.values[series]);
    if (window->limit > 0) {
        chart_level(&chart, "limit", window->limit);
    }
    chart_end(&chart);
}

static void write_starts(GString *out, const struct digest *digest) {
    bool shows_all = false;
    for (size_t i = 1; i < digest->window_count; i++) {
        write_window(out, digest, i);
        shows_all |= !digest->windows[i].is_per_key;
    }
    if (!shows_all) {
        write_window(out, digest, 0);
    }
}

static void write_pauses(GString *out, const struct digest *digest) {
    const struct timeline *timeline = &digest->timeline;
    g_string_append_printf(out,
                           "<h2>Pauses and refusals</h2>\n<p><i class='bad'></i>refusals in %s"
                           "<i class='pause'></i>paused by the server or its quota"
                           "<i class='wait'></i>waiting for the declared rate</p>\n",
                           duration_format(timeline->slot_ms * USEC_MS).text);
    const struct chart chart = chart_begin(out, timeline, "Pauses and refusals", SHORT,
                                           highest_of(digest, SERIES_REFUSALS));
    chart_bands(&chart, "wait", timeline->values[SERIES_OWN_WAIT]);
    chart_bands(&chart, "pause", timeline->values[SERIES_PAUSE]);
    chart_bars(&chart, "bad", timeline->values[SERIES_REFUSALS]);
    chart_end(&chart);
}

static void write_series(GString *out, const struct digest *digest, enum series series,
                         const char *title, const char *legend) {
    g_string_append_printf(out, "<h2>%s</h2>\n<p><i class='main'></i>%s</p>\n", title, legend);
    const struct chart chart =
        chart_begin(out, &digest->timeline, title, SHORT, highest_of(digest, series));
    chart_bars(&chart, "main", digest->timeline.values[series]);
    chart_end(&chart);
}

/* Events give whole milliseconds, which the histogram rounds up. */
static struct duration_text percentile_of(const struct histogram *latency, int percent) {
    return duration_format(histogram_percentile(latency, percent) / USEC_MS * USEC_MS);
}

static void write_latency(GString *out, const struct digest *digest) {
    const struct timeline *timeline = &digest->timeline;
    const struct histogram *latency = &digest->latency;
    g_string_append_printf(
        out,
        "<h2>Latency</h2>\n<p><i class='main'></i>mean<i class='faint'></i>"
        "slowest, in ms. Over the run: median %s, p95 %s, p99 %s, slowest %s</p>\n",
        percentile_of(latency, 50).text, percentile_of(latency, 95).text,
        percentile_of(latency, 99).text, duration_format(latency->max).text);
    double means[TIMELINE_SLOTS];
    for (size_t slot = 0; slot < TIMELINE_SLOTS; slot++) {
        means[slot] =
            timeline->values[SERIES_LATENCY_SUM][slot] / timeline->values[SERIES_ATTEMPTS][slot];
    }
    const struct chart chart =
        chart_begin(out, timeline, "Latency", SHORT, highest_of(digest, SERIES_LATENCY_MAX));
    chart_bars(&chart, "faint", timeline->values[SERIES_LATENCY_MAX]);
    chart_bars(&chart, "main", means);
    chart_end(&chart);
}

static void write_cause(GString *out, const struct cause *cause) {
    g_string_append_printf(out, "<tr><td>%" PRId64 "<td>", cause->jobs);
    append_text(out, cause->kind);
    append_text(g_string_append(out, "<td>"), cause->name);
    g_string_append(out, "<td>");
    for (int64_t i = 0; i < MIN(cause->jobs, CAUSE_EXAMPLES); i++) {
        append_text(g_string_append(out, "<div><code>"), cause->examples[i].job);
        append_text(g_string_append(out, "</code> <small>"), cause->examples[i].message);
        g_string_append(out, "</small></div>");
    }
    g_string_append_c(out, '\n');
}

static void write_failures(GString *out, const GPtrArray *causes) {
    g_string_append(out, "<h2>Failures by cause</h2>\n");
    if (causes->len == 0) {
        g_string_append(out, "<p>None.</p>\n");
        return;
    }
    g_string_append(out, "<table>\n<tr><th>Jobs<th>Class<th>Cause<th>The first of them\n");
    for (guint i = 0; i < causes->len; i++) {
        write_cause(out, causes->pdata[i]);
    }
    g_string_append(out, "</table>\n");
}

void page_write(GString *out, const struct digest *digest, const char *name) {
    g_string_append(out, head);
    write_heading(out, digest, name);
    write_figures(out, digest);
    write_starts(out, digest);
    if (!isnan(timeline_highest(&digest->timeline, SERIES_QUOTA))) {
        write_series(out, digest, SERIES_QUOTA, "Announced quota", "the least that was left");
    }
    write_pauses(out, digest);
    write_series(out, digest, SERIES_QUEUED, "Queue", "jobs that were read and waited to start");
    write_latency(out, digest);
    write_failures(out, digest->causes);
    g_string_append(out, "</html>\n");
}
