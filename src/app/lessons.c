#include "app/lessons.h"

#include "app/figures.h"
#include "base/duration.h"

#include <math.h>
#include <string.h>

#define LESSONS_MAX 16

/* A learned pace creeps up with every success; only a change of this share is news. */
#define NOTABLE_CHANGE 0.1

struct kept {
    struct lesson latest;
    double told_pace;
    amount told_limit;
};

struct lessons {
    struct log *log;
    size_t count;
    struct kept kept[LESSONS_MAX];
};

struct lessons *lessons_new(struct log *log) {
    struct lessons *lessons = g_new0(struct lessons, 1);
    lessons->log = log;
    return lessons;
}

void lessons_free(struct lessons *lessons) {
    g_free(lessons);
}

char *lessons_subject(const char *origin, const char *resource) {
    const char *host = strstr(origin, "://");
    const char *name = host ? host + strlen("://") : *origin ? "the quota source" : "commands";
    return *resource ? g_strdup_printf("%s (%s)", name, resource) : g_strdup(name);
}

static struct kept *place_for(struct lessons *lessons, const struct lesson *lesson) {
    struct kept *oldest = lessons->kept;
    for (struct kept *kept = lessons->kept; kept < lessons->kept + lessons->count; kept++) {
        if (strcmp(kept->latest.origin, lesson->origin) == 0 &&
            strcmp(kept->latest.resource, lesson->resource) == 0) {
            return kept;
        }
        oldest = kept->latest.quota.time < oldest->latest.quota.time ? kept : oldest;
    }
    struct kept *place = lessons->count < LESSONS_MAX ? &lessons->kept[lessons->count++] : oldest;
    *place = (struct kept){.told_pace = 0};
    return place;
}

static void tell_changes(struct log *log, struct kept *kept) {
    const struct lesson *lesson = &kept->latest;
    const struct summary *quota = &lesson->quota;
    g_autofree char *subject = lessons_subject(lesson->origin, lesson->resource);
    if (quota->limit != kept->told_limit && quota->limit != 0) {
        log_verbose(log, "%s: announces %.15g %s left, and a reset in %s", subject,
                    cost_units(quota->remaining), cost_unit_name(quota->unit),
                    duration_format(quota->reset_at - quota->time).text);
        kept->told_limit = quota->limit;
    }
    if (fabs(lesson->pace - kept->told_pace) <= NOTABLE_CHANGE * kept->told_pace) {
        return;
    }
    const bool is_faster = kept->told_pace > 0 && lesson->pace > kept->told_pace;
    if (lesson->pace == 0) {
        log_verbose(log, "%s: no longer keeping a pace", subject);
    } else {
        log_verbose(log, "%s: pace is now %.3g/s, %s", subject, lesson->pace,
                    lesson->pace_is_stated ? "as its headers state"
                    : is_faster            ? "faster because nothing was refused"
                                           : "slowed by refusals");
    }
    kept->told_pace = lesson->pace;
}

void lessons_note(struct lessons *lessons, const struct lesson *lesson) {
    struct kept *kept = place_for(lessons, lesson);
    kept->latest = *lesson;
    if (log_shows(lessons->log, LOG_LEVEL_VERBOSE)) {
        tell_changes(lessons->log, kept);
    }
}

const char *lessons_source(const struct lesson *lesson) {
    if (scope_names_source(lesson->origin)) {
        return "quota_source";
    }
    const bool is_stated = lesson->pace > 0 ? lesson->pace_is_stated : lesson->quota.limit != 0;
    return is_stated ? "headers" : "refusals";
}

json_t *lessons_one_to_json(const struct lesson *lesson) {
    json_t *object = json_pack("{ss}", "from", lessons_source(lesson));
    if (strstr(lesson->origin, "://")) {
        figures_set_text(object, "origin", lesson->origin);
    }
    if (*lesson->resource) {
        figures_set_text(object, "resource", lesson->resource);
    }
    if (lesson->quota.limit != 0) {
        figures_set_summary(object, &lesson->quota);
    }
    if (lesson->pace > 0) {
        json_object_set_new(object, "pace_per_s", json_real(round(lesson->pace * 1e4) / 1e4));
    }
    if (lesson->paused_for > 0) {
        json_object_set_new(object, "paused_until_ms",
                            json_integer(usec_to_ms(lesson->quota.time + lesson->paused_for)));
    }
    return object;
}

json_t *lessons_to_json(const struct lessons *lessons) {
    json_t *array = json_array();
    for (size_t i = 0; i < lessons->count; i++) {
        json_array_append_new(array, lessons_one_to_json(&lessons->kept[i].latest));
    }
    return array;
}
