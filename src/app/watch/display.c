#include "app/watch/display.h"

#include "app/watch/outlook.h"
#include "output/watch/relay.h"

struct display {
    const struct watch_setup *setup;
    struct outlook *outlook;
    struct progress *progress;
    struct relay *relay; /* For the stderr of commands. NULL without a terminal. */
    bool has_shown;
};

static void read_progress(struct progress_view *view, void *data) {
    struct display *display = data;
    const struct stats_gauges gauges = stats_gauges(display->setup->stats);
    const struct stats_counts *counts = stats_counts(display->setup->stats);
    view->done = counts->skipped;
    for (enum job_status status = STATUS_OK; status < STATUS_COUNT; status++) {
        view->done += counts->results[status];
        view->failed +=
            status == STATUS_OK || status == STATUS_NOT_RUN ? 0 : counts->results[status];
    }
    view->total = view->done + gauges.queued + gauges.running;
    view->total_is_known = gauges.input_complete;
    view->running = gauges.running;
    outlook_fill(display->outlook, view, usec_now());
    if (gauges.stopped) {
        view->holding = "stopping";
        view->resumes_in = 0;
        view->eta = USEC_NEVER;
    }
    if (!display->has_shown) {
        display->has_shown = true;
        pump_stir(display->setup->pump);
    }
}

static struct outlook *outlook_for(const struct watch_setup *setup) {
    const struct options *options = setup->options;
    const bool is_keyed = options_are_keyed(options);
    g_autoptr(GArray) rules = g_array_copy(options->limits.total_rates);
    if (!is_keyed) {
        g_array_append_vals(rules, options->limits.rates->data, options->limits.rates->len);
    }
    return outlook_new(&(struct outlook_options){.rules = (const struct rule *)rules->data,
                                                 .rule_count = rules->len,
                                                 .is_keyed = is_keyed,
                                                 .is_shared = options->sharing.id != NULL,
                                                 .jobs = setup->jobs},
                       usec_now());
}

struct display *display_new(struct event_base *base, const struct watch_setup *setup,
                            GError **error) {
    struct streams *streams = setup->console->streams;
    struct relay *relay = NULL;
    if (progress_has_terminal()) {
        relay = relay_new(base, streams_stderr(streams), error);
        if (!relay) {
            return NULL;
        }
        exec_divert_stderr(setup->exec, relay_fd(relay));
    }
    struct display *display = g_new(struct display, 1);
    *display = (struct display){.setup = setup, .outlook = outlook_for(setup), .relay = relay};
    display->progress = progress_new(base, streams, read_progress, display);
    return display;
}

void display_free(struct display *display) {
    progress_free(display->progress);
    g_clear_pointer(&display->relay, relay_free);
    outlook_free(display->outlook);
    g_free(display);
}

void display_happening(struct display *display, const struct happening *happening) {
    outlook_note(display->outlook, happening, usec_now());
}

void display_result(const struct display *display, const struct result *result) {
    /* What the command said comes before what is said of it. */
    if (display->relay && result->outcome->exited) {
        relay_flush(display->relay);
    }
}

void display_lesson(struct display *display, const struct lesson *lesson) {
    outlook_learn(display->outlook, lesson, usec_now());
}

bool display_has_shown(const struct display *display) {
    return display->has_shown;
}
