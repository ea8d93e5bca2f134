#include "output/watch/progress.h"

#include "base/duration.h"
#include "output/sink.h"

#include <event2/event.h>
#include <inttypes.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define TERMINAL_INTERVAL (125 * USEC_MS)
#define PLAIN_INTERVAL USEC_SECOND
#define DEFAULT_WIDTH 80
#define BAR_WIDTH 12
#define GAP "  "

#define BOLD "\033[1m"
#define RED "\033[31m"
#define YELLOW "\033[33m"
#define PLAIN "\033[0m"

/* In the order that they are shown. */
enum field {
    DONE,
    BAR,
    RUNNING,
    FAILED,
    PACE,
    QUOTA,
    ETA,
    HOLDING,
    FIELD_COUNT
};

static const enum field by_importance[FIELD_COUNT] = {DONE,  FAILED, HOLDING, ETA,
                                                      QUOTA, PACE,   RUNNING, BAR};
static const char *const colors[FIELD_COUNT] = {[DONE] = BOLD, [FAILED] = RED, [HOLDING] = YELLOW};

struct progress {
    struct sink *sink;
    bool is_terminal;
    bool colored;
    struct event *timer;
    progress_read_fn *read;
    void *data;
};

static struct duration_text whole_seconds(usec time) {
    return duration_format(MAX((time + USEC_SECOND - 1) / USEC_SECOND, 1) * USEC_SECOND);
}

static char *bar_of(const struct progress_view *view) {
    const int filled = (int)(view->done * BAR_WIDTH / view->total);
    return g_strdup_printf("[%.*s%*s]", filled, "============", BAR_WIDTH - filled, "");
}

static char *pace_of(double pace) {
    if (pace >= 1 || pace == 0) {
        return g_strdup_printf("%.*f/s", pace < 10 && pace > 0, pace);
    }
    return pace * 60 >= 1 ? g_strdup_printf("%.1f/m", pace * 60)
                          : g_strdup_printf("%.1f/h", pace * 3600);
}

/* A field that does not apply stays NULL. All are ASCII, so a byte is a column. */
static void fill(char *fields[FIELD_COUNT], const struct progress_view *view) {
    fields[DONE] = g_strdup_printf("%" PRId64 "/%" PRId64 "%s", view->done, view->total,
                                   view->total_is_known ? "" : "+");
    fields[RUNNING] = g_strdup_printf("%" PRId64 " running", view->running);
    fields[PACE] = pace_of(view->pace);
    if (view->total_is_known && view->total > 0) {
        fields[BAR] = bar_of(view);
    }
    if (view->failed > 0) {
        fields[FAILED] = g_strdup_printf("%" PRId64 " failed", view->failed);
    }
    if (view->has_quota) {
        fields[QUOTA] = g_strdup_printf(
            "%s %.15g left",
            view->quota_unit == UNIT_REQUESTS ? "quota" : cost_unit_name(view->quota_unit),
            cost_units(view->quota_left));
    }
    if (view->eta < USEC_NEVER) {
        fields[ETA] = g_strdup_printf("ETA %s", whole_seconds(view->eta).text);
    }
    if (view->holding) {
        fields[HOLDING] =
            view->resumes_in > 0
                ? g_strdup_printf("%s: %s", view->holding, whole_seconds(view->resumes_in).text)
                : g_strdup(view->holding);
    }
}

void progress_format(GString *out, const struct progress_view *view, size_t width, bool colored) {
    char *fields[FIELD_COUNT] = {NULL};
    fill(fields, view);
    size_t used = 0;
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        char **field = &fields[by_importance[i]];
        const size_t needed = *field ? strlen(*field) + (used > 0 ? strlen(GAP) : 0) : 0;
        if (used + needed <= width) {
            used += needed;
        } else {
            g_clear_pointer(field, g_free);
        }
    }
    const char *gap = "";
    for (enum field field = DONE; field < FIELD_COUNT; field++) {
        if (fields[field]) {
            const char *color = colored ? colors[field] : NULL;
            g_string_append_printf(out, "%s%s%s%s", gap, color ? color : "", fields[field],
                                   color ? PLAIN : "");
            gap = GAP;
            g_free(fields[field]);
        }
    }
}

/* Less the last column, where some terminals wrap at once. */
static size_t terminal_width(void) {
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    return (size_t)(size.ws_col > 0 ? size.ws_col : DEFAULT_WIDTH) - 1;
}

static bool is_in_background(void) {
    const pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

static void on_interval(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    const struct progress *progress = data;
    struct progress_view view = {.eta = USEC_NEVER};
    progress->read(&view, progress->data);
    g_autoptr(GString) line = g_string_new(NULL);
    if (progress->is_terminal && !is_in_background()) {
        progress_format(line, &view, terminal_width(), progress->colored);
        sink_show_status(progress->sink, line->str);
    } else if (!progress->is_terminal && !sink_stalled(progress->sink)) {
        progress_format(g_string_append(line, "ratelim: "), &view, SIZE_MAX, false);
        g_string_append_c(line, '\n');
        sink_write_line(progress->sink, line->str, line->len);
    }
}

struct progress *progress_new(struct event_base *base, struct streams *streams,
                              progress_read_fn *read, void *data) {
    const char *no_color = g_getenv("NO_COLOR");
    struct progress *progress = g_new(struct progress, 1);
    *progress = (struct progress){
        .sink = streams_stderr(streams),
        .is_terminal = progress_has_terminal(),
        .colored = !no_color || !*no_color,
        .timer = event_new(base, -1, EV_PERSIST, on_interval, progress),
        .read = read,
        .data = data,
    };
    const struct timeval interval =
        usec_to_timeval(progress->is_terminal ? TERMINAL_INTERVAL : PLAIN_INTERVAL);
    event_add(progress->timer, &interval);
    return progress;
}

void progress_free(struct progress *progress) {
    sink_erase_status(progress->sink);
    event_free(progress->timer);
    g_free(progress);
}

bool progress_has_terminal(void) {
    return isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}
