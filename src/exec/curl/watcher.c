#include "exec/curl/watcher.h"

#include "exec/curl/den.h"
#include "exec/curl/switchboard.h"
#include "exec/curl/witness.h"

#include <inttypes.h>

struct watcher {
    const struct engine_context *context;
    struct commands *commands;
    struct den den;
    struct switchboard *switchboard;
    GError *error;       /* Why there is no switchboard. */
    GHashTable *running; /* By number. */
    int64_t last_number;
};

/* It is counted, since a shim in the background may outlast the line. */
struct watched {
    struct watcher *watcher;
    int64_t number;
    struct witness *witness; /* NULL once the line has ended. */
    struct job *command;     /* The job's own, with the shim put first. */
    struct event *unstarted;
    char *method;
    bool may_restart; /* Nothing has come of the line yet. */
    bool is_idempotent;
    bool logs_in; /* It may take several rounds, so it is dated once the last is answered. */
    bool was_refused;
};

static void clear_watched(void *data) {
    struct watched *watched = data;
    g_free(watched->method);
}

static void release(void *data) {
    struct watched *watched = data;
    g_clear_pointer(&watched->witness, witness_free);
    g_clear_pointer(&watched->command, job_free);
    g_clear_pointer(&watched->unstarted, event_free);
    g_rc_box_release_full(watched, clear_watched);
}

/* The job has paid for the whole line, so each request may go at once. */
static void *on_asked(void *data, struct caller *caller, const struct question *question) {
    const struct watcher *watcher = data;
    const int64_t number = g_ascii_strtoll(question->line, NULL, 10);
    struct watched *watched = g_hash_table_lookup(watcher->running, &number);
    caller_answer(caller, watched ? MESSAGE_GO : MESSAGE_DENY, "its line has ended");
    if (!watched) {
        return NULL;
    }
    watched->may_restart &= !watched->method;
    g_free(watched->method);
    watched->method = g_strdup(question->method);
    return g_rc_box_acquire(watched);
}

static void on_told(void *subject, struct caller *caller, const struct message *message) {
    struct watched *watched = subject;
    struct witness *witness = watched->witness;
    if (message->kind == MESSAGE_NONE) {
        g_rc_box_release_full(watched, clear_watched);
    } else if (message->kind == MESSAGE_JUDGE) {
        if (witness) {
            witness_sent(witness, SENDING_DONE);
        }
        const bool quits = witness &&
                           witness_judge(witness, watched->method, message->text, message->size) &&
                           (watched->may_restart || watched->is_idempotent);
        watched->was_refused |= quits;
        caller_answer(caller, quits ? MESSAGE_QUIT : MESSAGE_FLOW, NULL);
    } else if (message->kind == MESSAGE_SEQUEL) {
        caller_answer(caller, MESSAGE_GO, NULL);
    } else if (witness && message->kind == MESSAGE_STARTED && !watched->logs_in) {
        witness_sent(witness, SENDING_BEGUN);
    } else if (witness && message->kind == MESSAGE_HEAD) {
        witness_headers(witness, message->text, message->size);
    }
}

static void end_line(struct watched *watched, struct ending *ending) {
    if (watched->was_refused && !ending->aborted && !ending->error) {
        outcome_clear(&ending->outcome);
        witness_refused(watched->witness);
    } else {
        witness_end(watched->witness, ending);
    }
    g_hash_table_remove(watched->watcher->running, &watched->number);
}

static void on_done(void *data, struct ending *ending) {
    struct watched *watched = data;
    /* A command costs what it costs, even if it made no request. */
    witness_sent(watched->witness, SENDING_DONE);
    end_line(watched, ending);
}

static void on_unstarted(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    struct watched *watched = data;
    struct ending ending = {.outcome.verdict = VERDICT_PERMANENT, .error = watched->watcher->error};
    outcome_fail(&ending.outcome, FAILURE_EXIT, "%s", ending.error->message);
    end_line(watched, &ending);
}

static struct job *with_shim(const struct job *job, const struct den *den, int64_t number) {
    struct job *command = job_new(job->kind);
    g_autofree char *line = g_strdup_printf(PROTOCOL_LINE_VARIABLE "=%" PRId64, number);
    g_autofree char *path = g_strconcat("PATH=", den->path, NULL);
    command->repeat = job->repeat;
    if (job->kind == JOB_SHELL) {
        g_autofree char *quoted = g_shell_quote(path);
        command->cmd = g_strdup_printf("export %s %s; %s", quoted, line, job->cmd);
        return command;
    }
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_strv_builder_add(argv, "env");
    g_strv_builder_add(argv, path);
    g_strv_builder_add(argv, line);
    for (char **word = job->argv; *word; word++) {
        g_strv_builder_add(argv, *word);
    }
    command->argv = g_strv_builder_end(argv);
    return command;
}

void watcher_start(struct watcher *watcher, const struct attempt *attempt,
                   const struct curl_line *line) {
    static const struct attempt_callbacks callbacks = {.done = on_done};
    const struct engine_context *context = watcher->context;
    struct watched *watched = g_rc_box_new(struct watched);
    *watched = (struct watched){
        .watcher = watcher,
        .number = ++watcher->last_number,
        .witness = witness_new(context),
        .may_restart = line->is_first,
        .logs_in = curl_line_logs_in(line),
        .is_idempotent = classify_is_repeatable(context->classifier, attempt->job, NULL),
    };
    g_hash_table_insert(watcher->running, &watched->number, watched);
    witness_begin(watched->witness, attempt);
    if (watcher->error) {
        watched->unstarted = evtimer_new(context->base, on_unstarted, watched);
        event_active(watched->unstarted, EV_TIMEOUT, 0);
        return;
    }
    watched->command = with_shim(attempt->job, &watcher->den, watched->number);
    commands_start(watcher->commands, &(struct attempt){.job = watched->command,
                                                        .callbacks = &callbacks,
                                                        .data = watched,
                                                        .started = attempt->started,
                                                        .timeout = attempt->timeout});
}

struct watcher *watcher_new(const struct engine_context *context, struct commands *commands) {
    struct watcher *watcher = g_new(struct watcher, 1);
    *watcher = (struct watcher){
        .context = context,
        .commands = commands,
        .running = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, release),
    };
    const struct switchboard_hooks hooks = {on_asked, on_told, watcher};
    if (den_open(&watcher->den, NULL, NULL, &watcher->error)) {
        watcher->switchboard =
            switchboard_new(context->base, watcher->den.folder, &hooks, &watcher->error);
    }
    den_let_go(&watcher->den);
    return watcher;
}

void watcher_free(struct watcher *watcher) {
    g_clear_pointer(&watcher->switchboard, switchboard_free);
    g_hash_table_unref(watcher->running);
    den_close(&watcher->den);
    g_clear_error(&watcher->error);
    g_free(watcher);
}
