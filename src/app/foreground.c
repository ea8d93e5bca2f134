#include "app/foreground.h"

#include "base/exit_code.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define STATUS_NOT_EXECUTABLE 126
#define STATUS_NOT_FOUND 127

static void on_child_signal(evutil_socket_t number G_GNUC_UNUSED, short what G_GNUC_UNUSED,
                            void *data) {
    struct foreground *child = data;
    int status = 0;
    if (waitpid(child->pid, &status, WNOHANG) == child->pid) {
        child->status = exit_code_of(status);
        g_clear_pointer(&child->watch, event_free);
    }
}

/* Undoes what this process has done to its own signals. Returns an errno value. */
static int spawn(pid_t *pid, const char *const *argv, char *const *environment) {
    sigset_t signals;
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    const int cause =
        posix_spawnp(pid, argv[0], NULL, &attributes, (char *const *)argv, environment);
    posix_spawnattr_destroy(&attributes);
    return cause;
}

bool foreground_start(struct foreground *child, struct event_base *base, const char *const *argv,
                      char *const *environment, GError **error) {
    *child = (struct foreground){.watch = evsignal_new(base, SIGCHLD, on_child_signal, child)};
    event_add(child->watch, NULL);
    const int cause = spawn(&child->pid, argv, environment ? environment : environ);
    if (cause == 0) {
        return true;
    }
    g_clear_pointer(&child->watch, event_free);
    child->status = cause == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE;
    return error_set(error, ERROR_USAGE, "cannot run %s: %s", argv[0], g_strerror(cause));
}

bool foreground_is_running(const struct foreground *child) {
    return child->watch != NULL;
}

void foreground_pass_signal(const struct foreground *child, int number, bool from_terminal) {
    if (!from_terminal && foreground_is_running(child)) {
        kill(child->pid, number);
    }
}
