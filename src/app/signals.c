#include "app/signals.h"

#include <errno.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

struct signals {
    sigset_t watched;
    struct event *event;
    signals_fn *on_signal;
    void *data;
};

static void on_readable(evutil_socket_t fd, short what G_GNUC_UNUSED, void *data) {
    const struct signals *signals = data;
    struct signalfd_siginfo info;
    if (read(fd, &info, sizeof info) == sizeof info) {
        signals->on_signal((int)info.ssi_signo, info.ssi_code == SI_KERNEL, signals->data);
    }
}

static bool is_ignored(int number) {
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

struct signals *signals_new(struct event_base *base, const int *numbers, signals_fn *on_signal,
                            void *data, GError **error) {
    sigset_t watched;
    sigemptyset(&watched);
    for (; *numbers; numbers++) {
        if (*numbers != SIGHUP || !is_ignored(SIGHUP)) {
            sigaddset(&watched, *numbers);
        }
    }
    const int fd = signalfd(-1, &watched, SFD_NONBLOCK | SFD_CLOEXEC);
    if (fd < 0) {
        error_set(error, ERROR_USAGE, "cannot watch for signals: %s", g_strerror(errno));
        return NULL;
    }
    sigprocmask(SIG_BLOCK, &watched, NULL);
    struct signals *signals = g_new(struct signals, 1);
    *signals = (struct signals){
        watched, event_new(base, fd, EV_READ | EV_PERSIST, on_readable, signals), on_signal, data};
    event_add(signals->event, NULL);
    return signals;
}

void signals_free(struct signals *signals) {
    const int fd = event_get_fd(signals->event);
    event_free(signals->event);
    close(fd);
    sigprocmask(SIG_UNBLOCK, &signals->watched, NULL);
    g_free(signals);
}
