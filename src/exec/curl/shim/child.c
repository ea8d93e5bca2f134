#include "exec/curl/shim/child.h"

#include "base/exit_code.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* For the signal handler. */
static volatile sig_atomic_t child;
static volatile sig_atomic_t is_paused;

void shim_fail(int status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "ratelim: %s\n", message);
    _exit(status);
}

static void on_signal(int number, siginfo_t *info, void *context G_GNUC_UNUSED) {
    if (number == SIGPIPE) {
        return;
    }
    if (!child || is_paused) {
        signal(number, SIG_DFL);
        raise(number);
    } else if (info->si_code != SI_KERNEL) { /* What the terminal sends, the child gets too. */
        kill(child, number);
    }
}

/* The child inherits a signal that is ignored, but not a handler. */
static void catch_signals(void) {
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGPIPE};
    const struct sigaction catching = {.sa_sigaction = on_signal,
                                       .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        struct sigaction before;
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL) {
            sigaction(numbers[i], &catching, NULL);
        }
    }
    signal(SIGCHLD, SIG_DFL);
}

/* This runs in the parent's memory, so it may only make system calls and write to `failure`. */
static _Noreturn void become(const char *path, const char *const *argv, const int stdio[3],
                             volatile int *failure) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int fd = 0; fd < 3; fd++) {
        if (stdio[fd] >= 0) {
            dup2(stdio[fd], fd);
        }
    }
    execvp(path, (char *const *)argv);
    *failure = errno;
    _exit(SHIM_NOT_RUN);
}

void child_start(const char *path, const char *const *argv, const int stdio[3]) {
    catch_signals();
    volatile int failure = 0;
    const pid_t pid = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (pid == 0) {
        become(path, argv, stdio, &failure); // NOLINT(clang-analyzer-unix.Vfork)
    }
    if (pid < 0 || failure) {
        shim_fail(SHIM_NOT_RUN, "cannot run %s: %s", path, g_strerror(pid < 0 ? errno : failure));
    }
    child = pid;
}

void child_kill(void) {
    if (child) {
        kill(child, SIGKILL);
    }
}

void child_stop_on_writes(int read_end, bool stops) {
    fcntl(read_end, F_SETOWN, child);
    fcntl(read_end, F_SETSIG, SIGSTOP);
    fcntl(read_end, F_SETFL, O_NONBLOCK | (stops ? O_ASYNC : 0));
}

void child_pause(void) {
    is_paused = true;
    kill(child, SIGSTOP);
    waitid(P_PID, (id_t)child, &(siginfo_t){0}, WSTOPPED | WEXITED | WNOWAIT);
}

void child_resume(void) {
    kill(child, SIGCONT);
    is_paused = false;
}

int child_wait(void) {
    int status = 0;
    waitpid(child, &status, 0);
    child = 0;
    return status;
}

void child_imitate(int wait_status) {
    if (WIFSIGNALED(wait_status)) {
        signal(WTERMSIG(wait_status), SIG_DFL);
        raise(WTERMSIG(wait_status));
    }
    _exit(exit_code_of(wait_status));
}
