#include "exec/quota_source.h"

#include "exec/reply_json.h"
#include "exec/reset_time.h"
#include "job/url.h"

/* Under the lease that a process holds while it polls for its peers. */
#define DEFAULT_TIMEOUT (15 * USEC_SECOND)

/* How a shell says that it cannot run a program at all. */
enum {
    EXIT_NOT_EXECUTABLE = 126,
    EXIT_NOT_FOUND = 127
};

struct quota_source {
    struct exec *exec;
    struct quota_json_options json;
    usec timeout;
    struct job *job;

    /* Of the poll in flight. */
    struct hop *hop;
    usec deadline;
    quota_source_callback *callback;
    void *data;
};

static struct job *request_job(const char *url, GError **error) {
    char *origin = url_origin(url, error);
    if (!origin) {
        g_prefix_error(error, "--quota-url: ");
        return NULL;
    }
    struct job *job = job_new(JOB_URL);
    job->url = g_strdup(url);
    job->origin = origin;
    job->method = g_strdup("GET"); /* Whatever -X says of the run's own jobs. */
    return job;
}

static struct job *command_job(const char *command, GError **error) {
    if (!*command) {
        error_set(error, ERROR_USAGE, "--quota-cmd: give a command that prints JSON");
        return NULL;
    }
    struct job *job = job_new(JOB_SHELL);
    job->cmd = g_strdup(command);
    return job;
}

struct quota_source *quota_source_new(struct exec *exec, const struct quota_source_options *options,
                                      GError **error) {
    if (!options->url == !options->command) {
        error_set(error, ERROR_USAGE, "give either --quota-url or --quota-cmd");
        return NULL;
    }
    if (!quota_json_check(&options->json, error)) {
        return NULL;
    }
    struct job *job =
        options->url ? request_job(options->url, error) : command_job(options->command, error);
    if (!job) {
        return NULL;
    }
    job->repeat = JOB_REPEAT_SAFE;
    job->output_max = REPLY_JSON_MAX;

    struct quota_source *source = g_new(struct quota_source, 1);
    *source = (struct quota_source){
        .exec = exec,
        .json = options->json,
        .timeout = options->timeout > 0 ? options->timeout : DEFAULT_TIMEOUT,
        .job = job,
    };
    return source;
}

void quota_source_free(struct quota_source *source) {
    if (!source) {
        return;
    }
    hop_free(source->hop);
    job_free(source->job);
    g_free(source);
}

static bool is_lasting(const struct outcome *outcome) {
    if (outcome->exited) {
        /* Any other status may stand for a network failure inside the command. */
        return outcome->exit_code == EXIT_NOT_EXECUTABLE || outcome->exit_code == EXIT_NOT_FOUND;
    }
    return outcome->verdict == VERDICT_PERMANENT || outcome->verdict == VERDICT_CUT_OFF;
}

static void conclude(struct quota_source *source, const struct ending *ending) {
    const struct outcome *outcome = &ending->outcome;
    struct announcement announcement;
    struct quota_answer answer = {.retry_after = ANNOUNCED_NOTHING};
    g_autoptr(GError) error = NULL;
    const char *cause = NULL;
    if (ending->error) {
        cause = ending->error->message;
    } else if (!reply_json_fits(&outcome->out, &error)) {
        cause = error->message;
        answer.lasting = true;
    } else if (outcome->verdict != VERDICT_SUCCESS) {
        cause = outcome->message;
        answer.lasting = !ending->aborted && is_lasting(outcome);
        if (ending->announcement) {
            answer.retry_after = ending->announcement->retry_after;
        }
    } else if (quota_json_read(&announcement, &outcome->out, &source->json,
                               reset_time_clock(ending->date, usec_unix()), &error)) {
        answer.announcement = &announcement;
    } else {
        cause = error->message;
    }

    const char *option = source->job->url ? "--quota-url" : "--quota-cmd";
    g_autofree char *problem = answer.announcement ? NULL : g_strconcat(option, ": ", cause, NULL);
    answer.problem = problem;
    /* Last, since the callback may poll again or free the source. */
    source->callback(source->data, &answer);
}

static void ask(struct quota_source *source);

static void on_done(void *data, struct ending *ending) {
    struct quota_source *source = data;
    hop_free(source->hop);
    source->hop = ending->next;
    if (source->hop && !ending->aborted) {
        ask(source);
    } else {
        g_clear_pointer(&source->hop, hop_free);
        conclude(source, ending);
    }
    outcome_clear(&ending->outcome);
}

static void ask(struct quota_source *source) {
    static const struct attempt_callbacks callbacks = {.done = on_done};
    const usec left = source->deadline - usec_now();
    source->job->timeout = MAX(left, USEC_MS);
    exec_start(source->exec, source->job, source->hop, &callbacks, source);
}

void quota_source_poll(struct quota_source *source, quota_source_callback *callback, void *data) {
    source->callback = callback;
    source->data = data;
    source->deadline = usec_now() + source->timeout;
    ask(source);
}
