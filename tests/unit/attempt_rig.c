#include "attempt_rig.h"

#include <string.h>

struct rig *rig_new(struct exec_options options) {
    struct rig *rig = g_new(struct rig, 1);
    g_autoptr(GError) error = NULL;
    rig->base = event_base_new();
    rig->exec = exec_new(rig->base, &options, &error);
    g_assert_no_error(error);
    return rig;
}

void rig_free(struct rig *rig) {
    exec_free(rig->exec);
    event_base_free(rig->base);
    g_free(rig);
}

struct trial *trial_new(struct job *job) {
    struct trial *trial = g_new0(struct trial, 1);
    trial->job = job;
    return trial;
}

void trial_free(struct trial *trial) {
    job_free(trial->job);
    hop_free(trial->hop);
    outcome_clear(&trial->outcome);
    g_free(trial);
}

static void record(struct trial *trial, const char *call) {
    g_assert_null(strpbrk(trial->calls, "d"));
    g_assert_null(strpbrk(trial->calls, call));
    g_strlcat(trial->calls, call, sizeof trial->calls);
}

static void on_arrived(void *data, usec at) {
    struct trial *trial = data;
    record(trial, "a");
    g_assert_cmpint(at, >=, trial->started);
    g_assert_cmpint(at, <=, usec_now());
    trial->arrived = at;
}

static void on_answered(void *data, const struct announcement *announcement) {
    struct trial *trial = data;
    record(trial, "n");
    trial->retry_after = announcement->retry_after;
}

static void on_done(void *data, struct ending *ending) {
    struct trial *trial = data;
    record(trial, "d");
    g_assert_no_error(ending->error);
    trial->outcome = ending->outcome;
    trial->aborted = ending->aborted;
    trial->has_next = ending->next != NULL;
    if (ending->next) {
        hop_free(trial->hop);
        trial->hop = ending->next;
    }
}

void rig_start(struct rig *rig, struct trial *trial) {
    static const struct attempt_callbacks callbacks = {on_arrived, on_answered, on_done, NULL};
    outcome_clear(&trial->outcome);
    *trial = (struct trial){.job = trial->job, .hop = trial->hop, .started = usec_now()};
    exec_start(rig->exec, trial->job, trial->hop, &callbacks, trial);
    g_assert_cmpstr(trial->calls, ==, "");
}

void rig_await(struct rig *rig, const struct trial *trial, char call) {
    while (!strchr(trial->calls, call)) {
        g_assert_null(strchr(trial->calls, 'd'));
        g_assert_cmpint(event_base_loop(rig->base, EVLOOP_ONCE), ==, 0);
    }
}

enum verdict rig_run(struct rig *rig, struct trial *trial) {
    rig_start(rig, trial);
    rig_await(rig, trial, 'd');
    return trial->outcome.verdict;
}

char *rig_text(const struct capture *capture) {
    return g_string_free(capture_head(capture, SIZE_MAX), false);
}

void rig_assert_output(const struct trial *trial, const char *expected) {
    g_autofree char *text = rig_text(&trial->outcome.out);
    g_assert_cmpstr(text, ==, expected);
}

void rig_assert_failure(const struct trial *trial, enum failure_class failure, const char *words) {
    g_assert_cmpstr(outcome_failure_name(trial->outcome.failure), ==,
                    outcome_failure_name(failure));
    if (!strstr(trial->outcome.message, words)) {
        g_error("\"%s\" lacks \"%s\"", trial->outcome.message, words);
    }
}
