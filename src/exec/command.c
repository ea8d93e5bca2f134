#include "exec/command.h"

#include "base/duration.h"
#include "base/exit_code.h"
#include "exec/plain_line.h"
#include "exec/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Between SIGTERM and SIGKILL. */
#define GRACE USEC_SECOND

/* Why a command did not end by itself. */
enum cut {
    CUT_NONE,
    CUT_UNSTARTED,
    CUT_TIMEOUT,
    CUT_ABORTED,
    CUT_TERMINAL,
    CUT_TOO_LARGE,
    CUT_WRITE_FAILED,
};

struct stream {
    struct command *command;
    struct capture *capture;
    struct event *readable; /* NULL once the pipe is closed. */
};

struct commands {
    const struct engine_context *context;
    struct spawner spawner;
    char *shell;
    int null_fd;
    struct event *child_signal;
    GQueue running;
};

/*
 * A command is over when its output has ended and its first process has exited. That process is
 * not reaped before, so the group's id stays ours while anything in the background still writes.
 */
struct command {
    GList link;
    struct commands *commands;
    struct attempt attempt;
    struct outcome outcome;
    pid_t pid;
    struct stream streams[2];
    struct event *timer;        /* The timeout, and then the grace. */
    struct event *dating_timer; /* NULL once dated. */
    enum cut cut;
    bool killed;
    bool reaped;
    int wait_status;
    GError *error;
};

static void close_stream(struct stream *stream) {
    if (stream->readable) {
        const int fd = event_get_fd(stream->readable);
        g_clear_pointer(&stream->readable, event_free);
        close(fd);
    }
}

static void close_streams(struct command *command) {
    close_stream(&command->streams[0]);
    close_stream(&command->streams[1]);
}

static void command_free(struct command *command) {
    close_streams(command);
    event_free(command->timer);
    g_clear_pointer(&command->dating_timer, event_free);
    g_clear_error(&command->error);
    g_free(command);
}

static void report_arrival(struct command *command, usec now) {
    const struct attempt *attempt = &command->attempt;
    if (command->dating_timer) {
        g_clear_pointer(&command->dating_timer, event_free);
        const struct dating *dating = command->commands->context->dating;
        attempt->callbacks->arrived(attempt->data,
                                    dating_of_command(dating, attempt->started, now));
    }
}

static void describe_cut(struct command *command) {
    struct outcome *outcome = &command->outcome;
    if (command->cut == CUT_TIMEOUT) {
        outcome_fail(outcome, FAILURE_TIMEOUT, "timed out after %s",
                     duration_format(command->attempt.timeout).text);
    } else if (command->cut == CUT_TERMINAL) {
        outcome_fail(outcome, FAILURE_EXIT, "it tried to use the terminal, as for a prompt");
    } else {
        outcome_fail(outcome, FAILURE_EXIT, "%s",
                     command->error ? command->error->message : "stopped before it finished");
    }
}

static void judge(struct command *command) {
    const struct engine_context *context = command->commands->context;
    const struct job *job = command->attempt.job;
    struct outcome *outcome = &command->outcome;
    const int status = command->wait_status;
    outcome->exited = true;
    outcome->exit_code = exit_code_of(status);
    if (command->cut == CUT_NONE) {
        const usec started = command->attempt.started;
        dating_note_run(context->dating, started, started + outcome->duration);
        classify_exit(context->classifier, outcome, job, status);
        return;
    }
    describe_cut(command);
    outcome->verdict = classify_breakdown((struct breakdown){
        .sent = true,
        .lasting = command->cut == CUT_TERMINAL,
        .repeatable = classify_is_repeatable(context->classifier, job, NULL),
    });
}

static void finish(struct command *command) {
    const usec now = usec_now();
    g_queue_unlink(&command->commands->running, &command->link);
    command->outcome.duration = now - command->attempt.started;
    if (command->cut != CUT_UNSTARTED) {
        judge(command);
    }
    report_arrival(command, now);
    struct ending ending = {
        .outcome = command->outcome,
        .aborted = command->cut == CUT_ABORTED,
        .error = command->error,
    };
    command->attempt.callbacks->done(command->attempt.data, &ending);
    command_free(command);
}

static void finish_if_over(struct command *command) {
    if (command->cut == CUT_UNSTARTED || command->streams[0].readable ||
        command->streams[1].readable) {
        return;
    }
    if (!command->reaped) {
        command->reaped = waitpid(command->pid, &command->wait_status, WNOHANG) != 0;
    }
    /* When we end a command, nothing of its group may outlive it. */
    if (command->reaped &&
        (command->cut == CUT_NONE || command->killed || kill(-command->pid, 0) != 0)) {
        finish(command);
    }
}

static void cut_short(struct command *command, enum cut cut) {
    if (command->cut == CUT_NONE) {
        command->cut = cut;
        kill(-command->pid, SIGTERM);
        kill(-command->pid, SIGCONT);
        engine_set_timer(command->timer, GRACE);
    }
}

/* A process that has left the group may hold the pipes for ever, so they are not waited for. */
static void kill_group(struct command *command) {
    kill(-command->pid, SIGKILL);
    if (!command->reaped) {
        kill(command->pid, SIGKILL);
    }
    command->killed = true;
    close_streams(command);
}

static void on_timer(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    struct command *command = data;
    if (command->cut == CUT_UNSTARTED) {
        finish(command);
    } else if (command->cut == CUT_NONE) {
        cut_short(command, CUT_TIMEOUT);
    } else {
        kill_group(command);
        finish_if_over(command);
    }
}

static void on_dating_cap(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    report_arrival(data, usec_now());
}

static void on_readable(evutil_socket_t fd, short what G_GNUC_UNUSED, void *data) {
    struct stream *stream = data;
    struct command *command = stream->command;
    char buffer[64 * 1024];
    const ssize_t size = read(fd, buffer, sizeof buffer);
    if (size <= 0) {
        close_stream(stream);
        finish_if_over(command);
    } else if (!command->error &&
               !capture_append(stream->capture, buffer, (size_t)size, &command->error)) {
        cut_short(command, CUT_WRITE_FAILED);
    } else if (job_has_overflowed(command->attempt.job, stream->capture->size)) {
        cut_short(command, CUT_TOO_LARGE);
    }
}

/* Outside the foreground group, a prompt stops a command, which would then wait for ever. */
static void end_those_stopped_by_terminal(struct commands *commands) {
    siginfo_t stop = {0};
    while (waitid(P_ALL, 0, &stop, WSTOPPED | WNOHANG) == 0 && stop.si_pid != 0) {
        for (GList *link = commands->running.head; link; link = link->next) {
            struct command *command = link->data;
            if (command->pid == stop.si_pid &&
                (stop.si_status == SIGTTIN || stop.si_status == SIGTTOU)) {
                cut_short(command, CUT_TERMINAL);
            }
        }
    }
}

static void on_child_signal(evutil_socket_t number G_GNUC_UNUSED, short what G_GNUC_UNUSED,
                            void *data) {
    struct commands *commands = data;
    end_those_stopped_by_terminal(commands);
    for (GList *link = commands->running.head; link;) {
        struct command *command = link->data;
        link = link->next;
        finish_if_over(command);
    }
}

/* Returns the end for the child to write to, or -1 with errno. */
static int open_stream(struct command *command, struct stream *stream, struct capture *capture) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        return -1;
    }
    *stream = (struct stream){
        .command = command,
        .capture = capture,
        .readable = event_new(command->commands->context->base, ends[0], EV_READ | EV_PERSIST,
                              on_readable, stream),
    };
    event_add(stream->readable, NULL);
    return ends[1];
}

/* Returns 0, or the errno of what failed. */
static int launch(struct command *command, const char *const *argv) {
    struct commands *commands = command->commands;
    const struct exec_options *options = &commands->context->options;
    const bool keep_stderr = options->command.capture_stderr || options->classify.throttle_match;
    if (commands->null_fd < 0 &&
        (commands->null_fd = open("/dev/null", O_RDONLY | O_CLOEXEC)) < 0) {
        return errno;
    }
    const int out = open_stream(command, &command->streams[0], &command->outcome.out);
    if (out < 0) {
        return errno;
    }
    const int err =
        keep_stderr ? open_stream(command, &command->streams[1], &command->outcome.err) : -1;
    const int diverted = options->command.stderr_fd > 0 ? options->command.stderr_fd : -1;
    if (err >= 0 || !keep_stderr) {
        command->pid = spawn_process(&commands->spawner, argv,
                                     (int[]){commands->null_fd, out, keep_stderr ? err : diverted});
    }
    const int failure = command->pid > 0 ? 0 : errno;
    close(out);
    if (err >= 0) {
        close(err);
    }
    if (failure) {
        close_streams(command);
    }
    return failure;
}

static void fail_to_start(struct command *command, const char *program, int cause) {
    const bool passing = cause == EAGAIN || cause == ENOMEM || cause == EMFILE || cause == ENFILE ||
                         cause == ETXTBSY;
    command->cut = CUT_UNSTARTED;
    command->outcome.verdict = classify_breakdown((struct breakdown){.lasting = !passing});
    outcome_fail(&command->outcome, FAILURE_EXIT, "cannot run %s: %s", program, g_strerror(cause));
    engine_set_timer(command->timer, 0);
}

static bool run_job(struct command *command) {
    const struct commands *commands = command->commands;
    const struct job *job = command->attempt.job;
    const char *const through_shell[] = {commands->shell, "-c", job->cmd, NULL};
    g_auto(GStrv) words = job->kind == JOB_SHELL ? plain_line_split(job->cmd) : NULL;
    const char *const *argv = (const char *const *)(job->kind == JOB_SHELL ? words : job->argv);
    if (!argv) {
        argv = through_shell;
    }
    int failure = launch(command, argv);
    /* A shell of the user's choice may have builtins that we do not know. */
    if (failure == ENOENT && words && commands->context->options.command.shell) {
        argv = through_shell;
        failure = launch(command, argv);
    }
    if (failure) {
        fail_to_start(command, argv[0], failure);
    }
    return !failure;
}

void commands_start(struct commands *commands, const struct attempt *attempt) {
    const struct engine_context *context = commands->context;
    struct command *command = g_new(struct command, 1);
    *command = (struct command){
        .link.data = command,
        .commands = commands,
        .attempt = *attempt,
        .timer = evtimer_new(context->base, on_timer, command),
    };
    g_queue_push_tail_link(&commands->running, &command->link);
    if (!run_job(command)) {
        return;
    }
    if (attempt->timeout) {
        engine_set_timer(command->timer, attempt->timeout);
    }
    if (attempt->callbacks->arrived) {
        command->dating_timer = evtimer_new(context->base, on_dating_cap, command);
    }
    /* With no limit to date it for, a timer would only cost a turn of the loop. */
    if (command->dating_timer && context->options.dating_cap > 0) {
        engine_set_timer(command->dating_timer,
                         attempt->started + context->options.dating_cap - usec_now());
    }
}

void commands_abort(struct commands *commands) {
    for (GList *link = commands->running.head; link; link = link->next) {
        cut_short(link->data, CUT_ABORTED);
    }
}

char *command_choose_shell(const char *named) {
    char *shell = named ? g_strdup(named) : g_find_program_in_path("bash");
    return shell ? shell : g_strdup("/bin/sh");
}

struct commands *commands_new(const struct engine_context *context) {
    struct commands *commands = g_new(struct commands, 1);
    *commands = (struct commands){
        .context = context,
        .shell = command_choose_shell(context->options.command.shell),
        .null_fd = -1,
        .child_signal = evsignal_new(context->base, SIGCHLD, on_child_signal, commands),
    };
    evsignal_add(commands->child_signal, NULL);
    /* Whoever started us may have left it blocked. */
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    sigprocmask(SIG_UNBLOCK, &child, NULL);
    return commands;
}

void commands_free(struct commands *commands) {
    for (GList *link; (link = g_queue_pop_head_link(&commands->running));) {
        struct command *command = link->data;
        if (command->cut != CUT_UNSTARTED) {
            kill_group(command);
            if (!command->reaped) {
                waitpid(command->pid, NULL, 0);
            }
        }
        outcome_clear(&command->outcome);
        command_free(command);
    }
    if (commands->null_fd >= 0) {
        close(commands->null_fd);
    }
    event_free(commands->child_signal);
    g_free(commands->shell);
    g_free(commands);
}
