#include "output/report/digest.h"

#include "output/report/reading.h"

#include <inttypes.h>
#include <string.h>

static void add_window(struct digest *digest, struct window window) {
    if (digest->window_count < TIMELINE_WINDOWS) {
        window_init(&window);
        digest->windows[digest->window_count++] = window;
    }
}

struct digest *digest_new(void) {
    struct digest *digest = g_new0(struct digest, 1);
    timeline_init(&digest->timeline);
    digest->causes = causes_new();
    digest->keys_apart = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    add_window(digest, (struct window){.period_ms = 1000});
    return digest;
}

void digest_free(struct digest *digest) {
    for (size_t i = 0; i < digest->window_count; i++) {
        window_clear(&digest->windows[i]);
    }
    g_ptr_array_unref(digest->causes);
    g_hash_table_unref(digest->keys_apart);
    g_free(digest->first_unreadable);
    g_free(digest);
}

static bool has(const json_t *event, const char *name) {
    return json_object_get(event, name) != NULL;
}

static double number_of(const json_t *event, const char *name) {
    return MAX(json_number_value(json_object_get(event, name)), 0);
}

static const char *text_of(const json_t *event, const char *name) {
    const char *text = json_string_value(json_object_get(event, name));
    return text ? text : "";
}

static void note(struct digest *digest, enum series series, double value) {
    timeline_note(&digest->timeline, series, digest->elapsed_ms, value);
}

/* What is true at an event stays true through the slots that begin before the next. */
static void advance(struct digest *digest, int64_t time) {
    timeline_reach(&digest->timeline, time);
    const int64_t step = digest->timeline.slot_ms;
    for (int64_t at = (digest->elapsed_ms / step + 1) * step; at <= time; at += step) {
        digest->elapsed_ms = at;
        note(digest, SERIES_QUEUED, digest->queued);
        note(digest, SERIES_OWN_WAIT, at < digest->own_wait_until);
        note(digest, SERIES_PAUSE, at < digest->pause_until);
        for (size_t i = 0; i < digest->window_count; i++) {
            struct window *window = &digest->windows[i];
            window_advance(window, at);
            if (!window->is_per_key) {
                note(digest, (enum series)(SERIES_WINDOW + i), window->total);
            }
        }
    }
    digest->elapsed_ms = time;
}

static void note_start(struct digest *digest, const json_t *event) {
    const char *key = text_of(event, "key");
    for (size_t i = 0; i < digest->window_count; i++) {
        struct window *window = &digest->windows[i];
        const double cost = window->limit > 0 && has(event, "cost") ? number_of(event, "cost") : 1;
        if (!window->is_per_key || !g_hash_table_contains(digest->keys_apart, key)) {
            note(digest, (enum series)(SERIES_WINDOW + i),
                 window_add(window, digest->elapsed_ms, key, cost));
        }
    }
}

static void note_attempt(struct digest *digest, const json_t *event) {
    const double duration = number_of(event, "duration_ms");
    histogram_add(&digest->latency, (usec)duration * USEC_MS);
    note(digest, SERIES_ATTEMPTS, 1);
    note(digest, SERIES_LATENCY_SUM, duration);
    note(digest, SERIES_LATENCY_MAX, duration);
    if (strcmp(text_of(json_object_get(event, "error"), "class"), "rate_limit") == 0) {
        digest->refusals++;
        note(digest, SERIES_REFUSALS, 1);
    }
}

static void note_pause(struct digest *digest, const json_t *event) {
    const bool is_own = strcmp(text_of(event, "reason"), "rate") == 0;
    int64_t *until = is_own ? &digest->own_wait_until : &digest->pause_until;
    *until = MAX(*until, digest->elapsed_ms + (int64_t)number_of(event, "wait_ms"));
    note(digest, is_own ? SERIES_OWN_WAIT : SERIES_PAUSE, 1);
}

static void note_quota(struct digest *digest, const json_t *event) {
    if (has(event, "unit")) {
        return;
    }
    if (has(event, "remaining")) {
        note(digest, SERIES_QUOTA, number_of(event, "remaining"));
    } else if (has(event, "period_ms") && has(event, "key")) {
        g_hash_table_add(digest->keys_apart, g_strdup(text_of(event, "key")));
    } else if (has(event, "period_ms") && digest->counts[EVENTS_STARTED] == 0) {
        add_window(digest, (struct window){
                               .limit = number_of(event, "limit"),
                               .period_ms = number_of(event, "period_ms"),
                               .is_per_key = json_is_true(json_object_get(event, "per_key")),
                               .is_sliding = strcmp(text_of(event, "algorithm"), "window") == 0,
                           });
    }
}

static void note_event(struct digest *digest, enum events_kind kind, const json_t *event) {
    digest->counts[kind]++;
    if (has(event, "duration_ms")) {
        note_attempt(digest, event);
    }
    if (kind == EVENTS_QUEUED) {
        digest->unfinished++;
    } else if (kind == EVENTS_STARTED) {
        note_start(digest, event);
    } else if (kind == EVENTS_LIMITED) {
        note_pause(digest, event);
    } else if (kind == EVENTS_QUOTA) {
        note_quota(digest, event);
    } else if (kind == EVENTS_FAILED || kind == EVENTS_EXPIRED) {
        causes_add(digest->causes, event);
    }
    /* Most invalid jobs were never queued. */
    if (has(event, "status") && strcmp(text_of(event, "status"), "invalid") != 0) {
        digest->unfinished--;
    }
}

static bool add_event(struct digest *digest, enum events_kind kind, const json_t *event,
                      GError **error) {
    const int64_t time = (int64_t)number_of(event, "time_ms");
    if (time < digest->began_ms + digest->elapsed_ms) {
        return error_set(error, ERROR_USAGE, "time_ms goes back from that of the event before");
    }
    if (digest->events++ == 0) {
        digest->began_ms = time;
    }
    advance(digest, time - digest->began_ms);
    digest->queued = number_of(event, "queued");
    note(digest, SERIES_QUEUED, digest->queued);
    note_event(digest, kind, event);
    return true;
}

bool digest_add_line(struct digest *digest, const char *line, size_t size, int64_t line_number,
                     GError **error) {
    GError *cause = NULL;
    enum events_kind kind = EVENTS_KIND_COUNT;
    json_auto_t *event = reading_parse(&kind, line, size, &cause);
    if (event && add_event(digest, kind, event, &cause)) {
        return true;
    }
    if (digest->unreadable++ == 0) {
        digest->first_unreadable =
            g_strdup_printf("line %" PRId64 ": %s", line_number, cause->message);
    }
    g_propagate_error(error, cause);
    return false;
}
