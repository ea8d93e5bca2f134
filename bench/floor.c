/**
 * usage: floor JOBS <LINES
 *
 * The least that running commands can cost: vfork, exec, and capture the output so that it is
 * printed in one piece. A line is a program's path and its arguments, separated by spaces.
 */
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_JOBS = 64,
    MAX_WORDS = 16,
    MAX_LINE = 1024,
    MAX_OUTPUT = 4096
};

struct job {
    pid_t pid;
    size_t size;
    char output[MAX_OUTPUT];
};

static pid_t spawn(char *const argv[], int output) {
    /* NOLINTBEGIN(clang-analyzer-*.vfork, clang-analyzer-unix.Vfork): it is what is measured. */
    const pid_t pid = vfork();
    if (pid == 0) {
        dup2(output, STDOUT_FILENO);
        execv(argv[0], argv);
        _exit(127);
    }
    /* NOLINTEND(clang-analyzer-*.vfork, clang-analyzer-unix.Vfork) */
    if (pid < 0) {
        err(EXIT_FAILURE, "vfork");
    }
    return pid;
}

/** Start the next line. Returns the pipe from its stdout, or -1 when no line is left. */
static int start_next(struct job *job) {
    char line[MAX_LINE];
    if (!fgets(line, sizeof line, stdin)) {
        return -1;
    }
    line[strcspn(line, "\n")] = '\0';
    char *argv[MAX_WORDS + 1] = {0};
    char *rest = line;
    for (int i = 0; i < MAX_WORDS; i++) {
        argv[i] = strsep(&rest, " ");
    }
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0) {
        err(EXIT_FAILURE, "pipe");
    }
    job->size = 0;
    job->pid = spawn(argv, ends[1]);
    close(ends[1]);
    return ends[0];
}

/** Read what is ready. Returns true at the end of the output. */
static bool capture(struct job *job, int fd) {
    if (job->size == sizeof job->output) {
        errx(EXIT_FAILURE, "a command printed %d bytes or more", MAX_OUTPUT);
    }
    const ssize_t size = read(fd, job->output + job->size, sizeof job->output - job->size);
    if (size < 0) {
        err(EXIT_FAILURE, "read");
    }
    job->size += (size_t)size;
    return size == 0;
}

static void finish(const struct job *job, int fd) {
    close(fd);
    int status = 0;
    if (waitpid(job->pid, &status, 0) < 0 || status != 0) {
        errx(EXIT_FAILURE, "a command failed");
    }
    if (write(STDOUT_FILENO, job->output, job->size) < 0) {
        err(EXIT_FAILURE, "write");
    }
}

int main(int argc, char **argv) {
    const nfds_t count = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
    if (count < 1 || count > MAX_JOBS) {
        errx(2, "usage: floor JOBS <LINES, with 1 to %d jobs", MAX_JOBS);
    }
    static struct job jobs[MAX_JOBS];
    struct pollfd pipes[MAX_JOBS];
    int running = 0;
    for (nfds_t i = 0; i < count; i++) {
        pipes[i] = (struct pollfd){.fd = start_next(&jobs[i]), .events = POLLIN};
        running += pipes[i].fd >= 0;
    }
    while (running > 0) {
        if (poll(pipes, count, -1) < 0) {
            err(EXIT_FAILURE, "poll");
        }
        for (nfds_t i = 0; i < count; i++) {
            if (pipes[i].revents && capture(&jobs[i], pipes[i].fd)) {
                finish(&jobs[i], pipes[i].fd);
                pipes[i].fd = start_next(&jobs[i]);
                running -= pipes[i].fd < 0;
            }
        }
    }
    return EXIT_SUCCESS;
}
