#include "app/watch/hook.h"

#include "base/scratch.h"
#include "exec/command.h"
#include "exec/spawn.h"

#include <errno.h>
#include <event2/event.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define RUNNING_MAX 4
#define WAITING_MAX 1000
#define TIME_LIMIT USEC_MINUTE
#define OUTPUT_SHOWN 4096

struct call {
    pid_t pid; /**< 0 while the place is free. */
    int output;
    struct event *timer;
};

struct hook {
    const char *command;
    char *shell;
    struct log *log;
    struct spawner spawner;
    struct event *child_signal;
    struct call calls[RUNNING_MAX];
    GQueue waiting; /**< Of inputs. */
    guint dropped;
    bool told_failure;
};

/* A hook that fails will do so at every pause. */
static void tell_failure(struct hook *hook, const char *message) {
    if (!hook->told_failure) {
        hook->told_failure = true;
        log_error(hook->log, "--on-limit: %s", message);
    }
}

/* Files stand in for pipes, so that neither side ever waits for the other. */
static void start(struct hook *hook, struct call *call, const char *text) {
    g_autoptr(GError) error = NULL;
    const int input = scratch_open(&error);
    const int output = error ? -1 : scratch_open(&error);
    if (!error && scratch_write(input, text, strlen(text), 0, &error)) {
        const char *const argv[] = {hook->shell, "-c", hook->command, NULL};
        const pid_t pid = spawn_process(&hook->spawner, argv, (int[]){input, output, output});
        if (pid < 0) {
            error_set(&error, ERROR_USAGE, "cannot run %s: %s", hook->shell, g_strerror(errno));
        }
        call->pid = MAX(pid, 0);
    }
    if (input >= 0) {
        close(input);
    }
    if (!error) {
        const struct timeval limit = usec_to_timeval(TIME_LIMIT);
        evtimer_add(call->timer, &limit);
        call->output = output;
        return;
    }
    if (output >= 0) {
        close(output);
    }
    tell_failure(hook, error->message);
}

static void start_waiting(struct hook *hook) {
    for (struct call *call = hook->calls; call < hook->calls + RUNNING_MAX; call++) {
        while (call->pid == 0 && hook->waiting.length > 0) {
            g_autofree char *input = g_queue_pop_head(&hook->waiting);
            start(hook, call, input);
        }
    }
}

static void end(const struct hook *hook, struct call *call) {
    char text[OUTPUT_SHOWN + 1] = "";
    if (pread(call->output, text, OUTPUT_SHOWN, 0) > 0) {
        g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", 0);
        for (char **line = lines; *line; line++) {
            log_notice(hook->log, "--on-limit: %s", *line);
        }
    }
    close(call->output);
    evtimer_del(call->timer);
    call->pid = 0;
}

static void on_child_signal(evutil_socket_t number G_GNUC_UNUSED, short what G_GNUC_UNUSED,
                            void *data) {
    struct hook *hook = data;
    for (struct call *call = hook->calls; call < hook->calls + RUNNING_MAX; call++) {
        int status = 0;
        if (call->pid == 0 || waitpid(call->pid, &status, WNOHANG) == 0) {
            continue;
        }
        end(hook, call);
        if (status != 0) {
            g_autofree char *message =
                WIFEXITED(status) ? g_strdup_printf("exit status %d", WEXITSTATUS(status))
                                  : g_strdup_printf("ended by signal %d", WTERMSIG(status));
            tell_failure(hook, message);
        }
    }
    start_waiting(hook);
}

static void on_overdue(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    const struct call *call = data;
    kill(-call->pid, SIGKILL);
}

struct hook *hook_new(struct event_base *base, const char *command, const char *shell,
                      struct log *log) {
    struct hook *hook = g_new(struct hook, 1);
    *hook = (struct hook){.command = command,
                          .shell = command_choose_shell(shell),
                          .log = log,
                          .child_signal = evsignal_new(base, SIGCHLD, on_child_signal, hook)};
    event_add(hook->child_signal, NULL);
    for (struct call *call = hook->calls; call < hook->calls + RUNNING_MAX; call++) {
        call->timer = evtimer_new(base, on_overdue, call);
    }
    return hook;
}

void hook_free(struct hook *hook) {
    for (struct call *call = hook->calls; call < hook->calls + RUNNING_MAX; call++) {
        if (call->pid != 0) {
            end(hook, call);
        }
        event_free(call->timer);
    }
    const guint missed = hook->dropped + hook->waiting.length;
    if (missed > 0) {
        log_notice(hook->log, "--on-limit: not run for %u of the pauses, since it was still busy",
                   missed);
    }
    g_queue_clear_full(&hook->waiting, g_free);
    event_free(hook->child_signal);
    g_free(hook->shell);
    g_free(hook);
}

void hook_call(struct hook *hook, const char *input) {
    if (hook->waiting.length == WAITING_MAX) {
        hook->dropped++;
        return;
    }
    g_queue_push_tail(&hook->waiting, g_strdup(input));
    start_waiting(hook);
}
