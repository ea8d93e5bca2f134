#include "exec/spawn.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

/* posix_spawn() asks about every signal in every child; asking once is what makes this cheaper. */
static void survey_signals(struct spawner *spawner) {
    sigemptyset(&spawner->altered);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL) {
            sigaddset(&spawner->altered, number);
        }
    }
    spawner->surveyed = true;
}

/* This runs in the parent's memory, so it may only make system calls and write to `failure`. */
static _Noreturn void become(const struct spawner *spawner, const char *const *argv,
                             const int stdio[3], volatile int *failure) {
    const struct sigaction by_default = {.sa_handler = SIG_DFL};
    for (int number = 1; number < NSIG; number++) {
        if (sigismember(&spawner->altered, number) == 1) {
            sigaction(number, &by_default, NULL);
        }
    }
    bool ready = setpgid(0, 0) == 0;
    for (int fd = 0; ready && fd < 3; fd++) {
        ready = stdio[fd] < 0 || dup2(stdio[fd], fd) == fd;
    }
    if (ready) {
        closefrom(3);
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        execvp(argv[0], (char *const *)argv);
    }
    *failure = errno;
    _exit(127);
}

pid_t spawn_process(struct spawner *spawner, const char *const *argv, const int stdio[3]) {
    if (!spawner->surveyed) {
        survey_signals(spawner);
    }
    /* None of our handlers may run in the child while it shares our memory. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);

    volatile int failure = 0;
    const pid_t pid = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (pid == 0) {
        become(spawner, argv, stdio, &failure); // NOLINT(clang-analyzer-unix.Vfork)
    }
    if (pid < 0) {
        failure = errno;
    } else if (failure) {
        waitpid(pid, NULL, 0);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    errno = failure;
    return failure ? -1 : pid;
}
