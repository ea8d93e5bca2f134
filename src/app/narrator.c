#include "app/narrator.h"

#include "app/figures.h"
#include "app/lessons.h"
#include "base/duration.h"
#include "base/redact.h"

#include <inttypes.h>

/* Under the user's own limit, waits are no surprise: after the first, only these are news. */
#define LONG_OWN_WAIT (5 * USEC_MINUTE)

/* With more waits than this announced and not yet over, the rest go unsaid. */
#define ANNOUNCED_MAX 20

struct announced_wait {
    guint subject; /* A hash. */
    usec until;
};

struct narrator {
    const struct options *options;
    int64_t jobs;
    struct log *log;
    struct announced_wait waits[ANNOUNCED_MAX];
    usec own_wait_until; /* Of the latest that was announced. */
    char *hopeless_subject;
    bool told_unsettled;
};

struct narrator *narrator_new(const struct options *options, int64_t jobs, struct log *log) {
    struct narrator *narrator = g_new(struct narrator, 1);
    *narrator = (struct narrator){.options = options, .jobs = jobs, .log = log};
    return narrator;
}

void narrator_free(struct narrator *narrator) {
    g_free(narrator->hopeless_subject);
    g_free(narrator);
}

/* What a message is about, with a colon after it; empty if that is the whole run. */
static char *subject_of(const struct narrator *narrator, const struct happening *happening,
                        bool names_origin) {
    const struct options_limits *limits = &narrator->options->limits;
    GString *subject = g_string_new("");
    names_origin &= *happening->origin != '\0';
    if (*happening->key && !(names_origin && limits->per_host)) {
        g_autofree char *key = redact_key(happening->key, limits->per_host ? NULL : limits->key);
        g_string_append_printf(subject, "%s%s: ", limits->per_host ? "" : "key ", key);
    }
    if (names_origin) {
        g_autofree char *origin = lessons_subject(happening->origin, happening->resource);
        g_string_append_printf(subject, "%s: ", origin);
    }
    return g_string_free(subject, false);
}

static bool is_new_wait(struct narrator *narrator, const struct happening *happening) {
    const usec now = usec_now();
    if (!hold_is_imposed(happening->hold)) {
        if (narrator->own_wait_until > 0 &&
            (now < narrator->own_wait_until || happening->time < LONG_OWN_WAIT)) {
            return false;
        }
        narrator->own_wait_until = now + happening->time;
        return true;
    }
    const guint subject = g_str_hash(happening->key) * 31 + g_str_hash(happening->origin) +
                          g_str_hash(happening->resource);
    struct announced_wait *vacant = NULL;
    for (struct announced_wait *wait = narrator->waits; wait < narrator->waits + ANNOUNCED_MAX;
         wait++) {
        if (wait->until <= now) {
            vacant = wait;
        } else if (wait->subject == subject && now + happening->time < wait->until + LONG_WAIT) {
            return false;
        }
    }
    if (vacant) {
        *vacant = (struct announced_wait){subject, now + happening->time};
    }
    return vacant != NULL;
}

static void tell_wait(struct narrator *narrator, const struct happening *happening) {
    const bool is_imposed = hold_is_imposed(happening->hold) && happening->hold != HOLD_STORE;
    if (happening->hopeless) {
        g_free(narrator->hopeless_subject);
        narrator->hopeless_subject = subject_of(narrator, happening, is_imposed);
    } else if (happening->time >= LONG_WAIT && happening->hold != HOLD_BREAKER &&
               is_new_wait(narrator, happening)) {
        g_autofree char *subject = subject_of(narrator, happening, is_imposed);
        g_autofree char *wait = figures_wait(happening->time);
        log_notice(narrator->log, "%s%s; waiting %s", subject, figures_cause(happening->hold),
                   wait);
    }
}

static void tell_requeue(const struct narrator *narrator, const struct happening *happening) {
    const struct job *job = happening->job;
    if (!happening->outcome->message || happening->outcome->verdict == VERDICT_REDIRECT) {
        return;
    }
    log_verbose(narrator->log, "%s:%" PRId64 ": attempt %d: %s; trying again %s%s", job->source,
                job->line, happening->attempt, happening->outcome->message,
                happening->time > 0 ? "in " : "in its turn",
                happening->time > 0 ? duration_format(happening->time).text : "");
}

static void tell_breaker(const struct narrator *narrator, const struct happening *happening) {
    g_autofree char *subject = subject_of(narrator, happening, false);
    if (happening->breaker == BREAKER_OPEN) {
        g_autofree char *wait = figures_wait(happening->time);
        log_notice(narrator->log, "%sbreaker open after failures in a row; waiting %s", subject,
                   wait);
    } else {
        log_notice(narrator->log, "%sbreaker %s", subject,
                   happening->breaker == BREAKER_CLOSED ? "closed" : "half-open; trying one job");
    }
}

static void tell_crowding(const struct narrator *narrator, enum hold hold) {
    if (hold == HOLD_SLOTS) {
        log_notice(narrator->log, "--slots is what holds this run back: every slot is taken");
    } else {
        log_notice(narrator->log,
                   "-j %" PRId64 " is what holds this run back; raise it to go faster",
                   narrator->jobs);
    }
}

void narrator_tell(struct narrator *narrator, const struct happening *happening) {
    if (happening->kind == HAPPENING_HELD) {
        tell_wait(narrator, happening);
    } else if (happening->kind == HAPPENING_REQUEUED) {
        tell_requeue(narrator, happening);
    } else if (happening->kind == HAPPENING_BREAKER) {
        tell_breaker(narrator, happening);
    } else if (happening->kind == HAPPENING_CROWDED) {
        tell_crowding(narrator, happening->hold);
    } else if (happening->kind == HAPPENING_ABANDONED) {
        g_autofree char *subject = subject_of(narrator, happening, true);
        log_error(narrator->log, "%sleaving the remaining jobs not run: %s", subject,
                  happening->text);
    } else if (happening->kind == HAPPENING_UNSETTLED && !narrator->told_unsettled) {
        narrator->told_unsettled = true;
        log_notice(narrator->log, "%s:%" PRId64 ": %s; such jobs keep their estimated cost",
                   happening->job->source, happening->job->line, happening->text);
    }
}

const char *narrator_tell_impasse(const struct narrator *narrator, struct impasse impasse) {
    const struct options_control *control = &narrator->options->control;
    const char *cause = figures_cause(impasse.hold);
    if (impasse.until == USEC_NEVER) {
        log_error(narrator->log, "%s; stopping after --max-wait %s", cause,
                  duration_format(control->max_wait).text);
        return "max-wait";
    }
    const usec time = impasse.until - usec_now();
    const struct patience patience = {control->max_wait, control->max_wait_given, USEC_NEVER};
    const bool by_max_wait =
        control->run_for == 0 || patience_is_exceeded(&patience, impasse.hold, time, 0);
    g_autofree char *wait = figures_wait(MAX(time, 0));
    (by_max_wait ? log_error : log_notice)(
        narrator->log, "%s%s; stopping, since the wait of %s, goes past --%s %s",
        narrator->hopeless_subject, cause, wait, by_max_wait ? "max-wait" : "run-for",
        duration_format(by_max_wait ? control->max_wait : control->run_for).text);
    return by_max_wait ? "max-wait" : "run-for";
}
