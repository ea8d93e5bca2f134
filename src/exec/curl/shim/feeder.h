/** An upload from stdin, which is sent as it comes and remembered on the way. */
#pragma once

#include <sys/types.h>

struct feeder {
    int spool;
    pid_t pid;
};

/** Returns what curl is to read, for the caller to close. Set `spool` once, beforehand. */
int feeder_start(struct feeder *feeder);

/** Once the readers have gone. */
void feeder_wait(const struct feeder *feeder);
