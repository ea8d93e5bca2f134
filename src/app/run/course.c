#include "app/run/course.h"

#include "app/run/pages.h"
#include "app/run/saving.h"
#include "app/run/trail.h"

#include <unistd.h>

/* After a longer flush, grants may have outlived their lease and gone to another process. */
#define SLOW_FLUSH (2 * USEC_SECOND)

struct courses {
    struct event_base *base;
    struct engine *engine;
    const struct options *options;
    const struct resume *resume;
    struct journal *journal; /* NULL without one. */
    struct results *results;
    bool follows_pages;
    GHashTable *begun; /* From `seq` to struct course. */
    GQueue starting;   /* The courses that wait for courses_launch(). */
    bool must_flush;   /* Some of them are not safe to repeat, and their records are new. */
};

struct course {
    struct courses *courses;
    const struct job *job;
    bool may_have_acted;    /* A request or command that is not safe to repeat has gone out. */
    bool is_recorded_ahead; /* The journal has it as started, but that start was withdrawn. */
    struct trail trail;
    struct saving saving;

    /* Of the attempt in flight. */
    const struct hop *hop;
    const struct attempt_callbacks *callbacks;
    void *data;
};

static void course_free(void *data) {
    struct course *course = data;
    trail_clear(&course->trail);
    saving_clear(&course->saving);
    g_free(course);
}

static struct course *course_of(struct courses *courses, const struct job *job) {
    struct course *course = g_hash_table_lookup(courses->begun, GSIZE_TO_POINTER(job->seq));
    if (!course) {
        course = g_new(struct course, 1);
        *course = (struct course){.courses = courses,
                                  .job = job,
                                  .trail = trail_of(courses->options, courses->resume, job),
                                  .saving = {.job = job,
                                             .journal = courses->journal,
                                             .method = courses->options->http.method,
                                             .size = job->history.saved}};
        g_hash_table_insert(courses->begun, GSIZE_TO_POINTER(job->seq), course);
    }
    return course;
}

/* Most runs ask for none of this, and pay nothing for it. */
static bool is_plain(const struct courses *courses) {
    return !courses->journal && !courses->follows_pages && !courses->options->output.save;
}

static void record(const struct course *course, struct journal_entry entry) {
    if (course->courses->journal) {
        g_autofree char *next_page =
            course->trail.next_page ? resume_hide_credentials(course->courses->resume, course->job,
                                                              course->trail.next_page)
                                    : NULL;
        entry.time = usec_unix();
        entry.was_done = course->job->history.was_done;
        entry.pages = course->trail.pages;
        entry.saved = course->saving.size;
        entry.next_page = next_page;
        if (entry.state == JOURNAL_PENDING && entry.pages < course->job->history.printed) {
            /* Until it has caught up, a resume starts over and is told the same. */
            entry.pages = course->job->history.printed;
            entry.next_page = NULL;
        }
        entry.conditions = course->saving.conditions;
        journal_record(course->courses->journal, course->job, &entry);
    }
}

/* ---- Pages ---- */

static void on_turned(void *data, const struct result *result) {
    struct courses *courses = data;
    struct course *course = course_of(courses, result->job);
    struct result page = *result;
    page.page = ++course->trail.pages;
    g_autoptr(GError) error = NULL;
    if (page.page > result->job->history.printed &&
        !results_add_page(courses->results, &page, &error)) {
        engine_fail(courses->engine, error);
    }
    course->may_have_acted = false;
    record(course, (struct journal_entry){.state = JOURNAL_PENDING});
}

static struct hop *on_resumed(void *data, const struct job *job) {
    const struct courses *courses = data;
    return pages_hop(courses->options, job, job->next_page, job->history.pages, NULL);
}

/* ---- Attempts ---- */

static void take_success(struct course *course, struct ending *ending, GError **error) {
    const struct job *job = course->job;
    if (job->save && ending->outcome.http_status == 304 && access(job->save, F_OK) != 0) {
        ending->outcome.verdict = VERDICT_PERMANENT;
        outcome_fail(&ending->outcome, FAILURE_CLIENT, "HTTP 304, but there is no %s to keep",
                     job->save);
        return;
    }
    const bool is_paged =
        job->kind == JOB_URL && (course->courses->follows_pages || course->trail.pages > 0);
    g_autofree char *next =
        course->courses->follows_pages && job->kind == JOB_URL
            ? trail_look_ahead(&course->trail, course->hop ? course->hop->url : job->url, ending)
            : NULL;
    if (!job->save || saving_add(&course->saving, ending, is_paged, error)) {
        g_free(course->trail.next_page);
        course->trail.next_page = g_steal_pointer(&next);
        return;
    }
    /* It starts again at its first page, since the draft is in doubt. */
    g_clear_pointer(&course->trail.next_page, g_free);
    g_clear_pointer(&course->trail.dead_end, g_free);
    g_clear_pointer(&ending->next, hop_free);
    ending->dead_end = NULL;
    ending->error = *error;
    ending->outcome.verdict = VERDICT_PERMANENT;
    outcome_fail(&ending->outcome, FAILURE_CLIENT, "%s", (*error)->message);
}

static bool did_nothing(enum verdict verdict) {
    return verdict == VERDICT_THROTTLED || verdict == VERDICT_UNSENT ||
           verdict == VERDICT_CUT_OFF || verdict == VERDICT_TRANSIENT;
}

/* After a redirect to a GET, what was not safe to repeat has already happened. */
static bool is_the_act(const struct course *course) {
    return !course->hop || !course->hop->as_get;
}

static bool needs_record(const struct course *course) {
    return is_the_act(course) && !resume_is_repeatable(course->courses->resume, course->job);
}

static void on_arrived(void *data, usec at) {
    const struct course *course = data;
    course->callbacks->arrived(course->data, at);
}

static void on_answered(void *data, const struct announcement *announcement) {
    const struct course *course = data;
    course->callbacks->answered(course->data, announcement);
}

static void on_done(void *data, struct ending *ending) {
    struct course *course = data;
    g_autoptr(GError) error = NULL;
    if (ending->outcome.verdict == VERDICT_SUCCESS) {
        take_success(course, ending, &error);
    } else if (course->may_have_acted && is_the_act(course) &&
               did_nothing(ending->outcome.verdict)) {
        course->may_have_acted = false;
        record(course, (struct journal_entry){.state = JOURNAL_PENDING});
    }
    course->callbacks->done(course->data, ending);
}

static void on_not_started(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    struct ending ending = {.outcome.verdict = VERDICT_UNSENT};
    outcome_fail(&ending.outcome, FAILURE_CLIENT, "not started, since that could not be recorded");
    on_done(data, &ending);
}

static void on_withdrawn(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    struct course *course = data;
    if (needs_record(course)) {
        course->is_recorded_ahead = true;
        course->may_have_acted = false;
    }
    course->callbacks->withdrawn(course->data);
}

static void launch(struct course *course) {
    static const struct attempt_callbacks own = {on_arrived, on_answered, on_done, NULL};
    exec_start(course->courses->engine->exec, course->job, course->hop, &own, course);
}

void courses_start(struct courses *courses, const struct job *job, const struct hop *hop,
                   const struct attempt_callbacks *callbacks, void *data) {
    if (is_plain(courses)) {
        exec_start(courses->engine->exec, job, hop, callbacks, data);
        return;
    }
    struct course *course = course_of(courses, job);
    course->hop = hop;
    course->callbacks = callbacks;
    course->data = data;
    if (!courses->journal) {
        launch(course);
        return;
    }
    const bool is_unsafe = needs_record(course);
    course->may_have_acted |= is_unsafe;
    if (is_unsafe && !course->is_recorded_ahead) {
        record(course, (struct journal_entry){.state = JOURNAL_STARTED});
        courses->must_flush = true;
    }
    course->is_recorded_ahead = false;
    g_queue_push_tail(&courses->starting, course);
}

void courses_launch(struct courses *courses) {
    g_autoptr(GError) error = NULL;
    bool is_late = false;
    if (courses->must_flush) {
        courses->must_flush = false;
        const usec began_at = usec_now();
        if (!results_flush(courses->results, &error)) {
            engine_fail(courses->engine, error);
        }
        is_late = usec_now() - began_at > SLOW_FLUSH;
    }
    struct course *course = NULL;
    while ((course = g_queue_pop_head(&courses->starting))) {
        if (error || is_late) {
            event_base_once(courses->base, -1, EV_TIMEOUT, error ? on_not_started : on_withdrawn,
                            course, NULL);
        } else {
            launch(course);
        }
    }
}

/* ---- Results ---- */

static enum journal_state state_after(const struct course *course, enum job_status status) {
    switch (status) {
    case STATUS_OK:
        return JOURNAL_DONE;
    case STATUS_INVALID:
        return JOURNAL_INVALID;
    case STATUS_UNKNOWN:
        return JOURNAL_UNKNOWN;
    default:
        if (course->trail.dead_end) {
            return JOURNAL_DEAD_END;
        }
        return course->may_have_acted ? JOURNAL_FAILED : JOURNAL_HARMLESS;
    }
}

static bool conclude(struct course *course, const struct result *result, GError **error) {
    const struct courses *courses = course->courses;
    const struct job *job = result->job;
    /* Its one result comes in a later run, and under -k the output waits for that. */
    if (courses->journal && result->status == STATUS_NOT_RUN) {
        if (course->is_recorded_ahead) {
            record(course, (struct journal_entry){.state = JOURNAL_PENDING});
        }
        return true;
    }
    if (result->status == STATUS_INVALID && job->history.was_invalid) {
        results_complain(courses->results, result);
        return results_skip(courses->results, job, error);
    }
    record(course, (struct journal_entry){
                       .state = state_after(course, result->status),
                       .failure = result->outcome->failure,
                       .printed = courses->options->output.json ||
                                  (job->kind != JOB_URL && result->outcome->out.size > 0)});
    if (courses->journal && course->trail.pages > 0 && !course->trail.next_page) {
        journal_forget_pages(courses->journal, job);
    }
    struct result numbered = *result;
    numbered.page = courses->follows_pages && job->kind == JOB_URL ? course->trail.pages + 1 : 0;
    return results_add(courses->results, &numbered, error);
}

bool courses_finish(struct courses *courses, const struct result *result, GError **error) {
    const struct job *job = result->job;
    if (is_plain(courses)) {
        return results_add(courses->results, result, error);
    }
    struct course *course = course_of(courses, job);
    const bool ok = conclude(course, result, error);
    if (course->saving.draft && !(courses->journal && course->trail.next_page)) {
        unlink(course->saving.draft);
    }
    g_hash_table_remove(courses->begun, GSIZE_TO_POINTER(job->seq));
    return ok;
}

struct courses *courses_new(struct event_base *base, struct engine *engine,
                            const struct resume *resume, struct results *results) {
    struct courses *courses = g_new(struct courses, 1);
    *courses = (struct courses){
        .base = base,
        .engine = engine,
        .options = engine->options,
        .resume = resume,
        .journal = resume->journal,
        .results = results,
        .follows_pages = pages_are_followed(&engine->options->pages),
        .begun = g_hash_table_new_full(NULL, NULL, NULL, course_free),
    };
    dispatcher_set_pager(engine->dispatcher,
                         &(struct dispatcher_pager){on_turned, on_resumed, courses});
    return courses;
}

void courses_free(struct courses *courses) {
    g_hash_table_unref(courses->begun);
    g_free(courses);
}
