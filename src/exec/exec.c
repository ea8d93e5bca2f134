#include "exec/exec.h"

#include "exec/command.h"
#include "exec/curl/lines.h"
#include "exec/transfer.h"

#include <errno.h>
#include <unistd.h>

struct exec {
    struct engine_context context;
    /* Each is made when its first job starts, so a run pays only for the kind it has. */
    struct transfers *transfers;
    struct commands *commands;
    struct curl_lines *curl_lines;
};

static bool check_shell(const char *shell, GError **error) {
    g_autofree char *path = shell ? g_find_program_in_path(shell) : NULL;
    return !shell || path ||
           error_set(error, ERROR_USAGE, "--shell %s: no such program can be run", shell);
}

static bool check_file(const char *option, const char *path, GError **error) {
    return !path || access(path, R_OK) == 0 ||
           error_set(error, ERROR_USAGE, "%s %s: %s", option, path, g_strerror(errno));
}

static bool check_options(const struct exec_options *options, GError **error) {
    return check_shell(options->command.shell, error) &&
           check_file("--cacert", options->http.cacert, error) &&
           check_file("--cert", options->http.cert, error) &&
           check_file("--cert-key", options->http.cert_key, error);
}

struct exec *exec_new(struct event_base *base, const struct exec_options *options, GError **error) {
    struct classifier *classifier =
        check_options(options, error) ? classifier_new(&options->classify, error) : NULL;
    if (!classifier) {
        return NULL;
    }
    struct exec *exec = g_new0(struct exec, 1);
    exec->context = (struct engine_context){
        .base = base,
        .options = *options,
        .classifier = classifier,
        .dating = dating_new(options->dating_cap),
    };
    return exec;
}

void exec_free(struct exec *exec) {
    if (!exec) {
        return;
    }
    g_clear_pointer(&exec->transfers, transfers_free);
    g_clear_pointer(&exec->commands, commands_free);
    g_clear_pointer(&exec->curl_lines, curl_lines_free);
    classifier_free(exec->context.classifier);
    dating_free(exec->context.dating);
    g_free(exec);
}

const struct engine_context *exec_context(const struct exec *exec) {
    return &exec->context;
}

void exec_start(struct exec *exec, const struct job *job, const struct hop *hop,
                const struct attempt_callbacks *callbacks, void *data) {
    const struct attempt attempt = {
        .job = job,
        .hop = hop,
        .callbacks = callbacks,
        .data = data,
        .started = usec_now(),
        .timeout = job->timeout ? job->timeout : exec->context.options.timeout,
    };
    if (job->kind == JOB_URL) {
        if (!exec->transfers) {
            exec->transfers = transfers_new(&exec->context);
        }
        transfers_start(exec->transfers, &attempt);
    } else {
        if (!exec->commands) {
            exec->commands = commands_new(&exec->context);
            exec->curl_lines = curl_lines_new(&exec->context, exec->commands);
        }
        if (!curl_lines_start(exec->curl_lines, &attempt)) {
            commands_start(exec->commands, &attempt);
        }
    }
}

void exec_divert_stderr(struct exec *exec, int fd) {
    exec->context.options.command.stderr_fd = fd;
}

void exec_abort_all(struct exec *exec) {
    if (exec->transfers) {
        transfers_abort(exec->transfers);
    }
    if (exec->commands) {
        commands_abort(exec->commands);
        curl_lines_abort(exec->curl_lines);
    }
}
