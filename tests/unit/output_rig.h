/** Streams and a log whose stdout and stderr the test can read, on a loop that the test turns. */
#pragma once

#include "output/log.h"

enum rig_reader {
    RIG_FILE,
    RIG_PIPE,
    RIG_SOCKET,
    RIG_TERMINAL,
    RIG_FULL_DISK,
    RIG_SHARED_PIPE, /**< As under 2>&1. Otherwise stderr is a file. */
};

struct rig {
    struct event_base *base;
    struct streams *streams;
    struct log *log;
    int out_fd; /**< The reading ends. */
    int err_fd;
    GString *out; /**< What rig_read() has found. */
    GString *err;
    int real_stdout;
    int real_stderr;
};

void rig_start(struct rig *rig, enum rig_reader reader, enum log_level level);

/** Run what the loop has ready, without waiting. */
void rig_turn(struct rig *rig);

/** Take what has been written so far. */
void rig_read(struct rig *rig);

void rig_stop(struct rig *rig);
