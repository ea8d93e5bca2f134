#include "output_rig.h"

#include "base/scratch.h"

#include <event2/event.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <termios.h>
#include <unistd.h>

enum {
    READ,
    WRITE
};

static void open_terminal(int ends[2]) {
    ends[READ] = posix_openpt(O_RDWR | O_NOCTTY);
    g_assert_no_errno(unlockpt(ends[READ]));
    ends[WRITE] = open(ptsname(ends[READ]), O_RDWR | O_NOCTTY);
    struct termios modes;
    g_assert_no_errno(tcgetattr(ends[WRITE], &modes));
    cfmakeraw(&modes);
    g_assert_no_errno(tcsetattr(ends[WRITE], TCSANOW, &modes));
}

static void open_ends(enum rig_reader reader, int ends[2]) {
    switch (reader) {
    case RIG_FILE: {
        ends[WRITE] = scratch_open(NULL);
        g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", ends[WRITE]);
        ends[READ] = open(path, O_RDONLY);
        break;
    }
    case RIG_PIPE:
    case RIG_SHARED_PIPE:
        g_assert_no_errno(pipe(ends));
        break;
    case RIG_SOCKET:
        g_assert_no_errno(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
        break;
    case RIG_TERMINAL:
        open_terminal(ends);
        break;
    case RIG_FULL_DISK:
        ends[WRITE] = open("/dev/full", O_WRONLY);
        ends[READ] = open("/dev/null", O_RDONLY);
        break;
    }
}

/* Returns the reading end. */
static int redirect(int fd, enum rig_reader reader) {
    int ends[2] = {-1, -1};
    open_ends(reader, ends);
    g_assert_no_errno(fcntl(ends[READ], F_SETFL, O_NONBLOCK));
    g_assert_no_errno(dup2(ends[WRITE], fd));
    close(ends[WRITE]);
    return ends[READ];
}

void rig_start(struct rig *rig, enum rig_reader reader, enum log_level level) {
    signal(SIGPIPE, SIG_IGN);
    *rig = (struct rig){.base = event_base_new(),
                        .out = g_string_new(NULL),
                        .err = g_string_new(NULL),
                        .real_stdout = dup(STDOUT_FILENO),
                        .real_stderr = dup(STDERR_FILENO)};
    rig->out_fd = redirect(STDOUT_FILENO, reader);
    rig->err_fd = redirect(STDERR_FILENO, RIG_FILE);
    if (reader == RIG_SHARED_PIPE) {
        dup2(STDOUT_FILENO, STDERR_FILENO);
    }
    rig->streams = streams_new(rig->base);
    rig->log = log_new(rig->streams, level);
}

void rig_turn(struct rig *rig) {
    event_base_loop(rig->base, EVLOOP_ONCE | EVLOOP_NONBLOCK);
}

static void read_into(GString *text, int fd) {
    char buffer[16384];
    for (ssize_t count; (count = read(fd, buffer, sizeof buffer)) > 0;) {
        g_string_append_len(text, buffer, count);
    }
}

void rig_read(struct rig *rig) {
    read_into(rig->out, rig->out_fd);
    read_into(rig->err, rig->err_fd);
}

void rig_stop(struct rig *rig) {
    log_free(rig->log);
    streams_free(rig->streams);
    event_base_free(rig->base);
    dup2(rig->real_stdout, STDOUT_FILENO);
    dup2(rig->real_stderr, STDERR_FILENO);
    close(rig->real_stdout);
    close(rig->real_stderr);
    close(rig->out_fd);
    close(rig->err_fd);
    g_string_free(rig->out, TRUE);
    g_string_free(rig->err, TRUE);
}
