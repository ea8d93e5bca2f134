#include "exec/curl/shim/feeder.h"

#include "exec/curl/shim/child.h"
#include "exec/curl/shim/replay.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHUNK 65536

static _Noreturn void feed(int spool, int to) {
    char bytes[CHUNK];
    bool is_read = true;
    lseek(spool, 0, SEEK_SET);
    for (ssize_t size; is_read && (size = read(spool, bytes, sizeof bytes)) > 0;) {
        is_read = replay_write(to, bytes, (size_t)size);
    }
    struct pollfd ends[] = {{STDIN_FILENO, POLLIN, 0}, {to, 0, 0}};
    while (is_read && poll(ends, 2, -1) > 0 && !ends[1].revents) {
        const ssize_t size = read(STDIN_FILENO, bytes, sizeof bytes);
        if (size <= 0) {
            break;
        }
        replay_spool(spool, bytes, (size_t)size);
        is_read = replay_write(to, bytes, (size_t)size);
    }
    _exit(0);
}

int feeder_start(struct feeder *feeder) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0 || (feeder->pid = fork()) < 0) {
        shim_fail(SHIM_NOT_RUN, "cannot pass stdin to curl: %s", g_strerror(errno));
    }
    if (feeder->pid == 0) {
        signal(SIGPIPE, SIG_IGN);
        close(ends[0]);
        feed(feeder->spool, ends[1]);
    }
    close(ends[1]);
    return ends[0];
}

void feeder_wait(const struct feeder *feeder) {
    int status = 0;
    waitpid(feeder->pid, &status, 0);
    if (status != 0) {
        child_imitate(status);
    }
}
