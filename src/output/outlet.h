/**
 * Writing to an inherited descriptor without blocking. Setting O_NONBLOCK on it would also hit the
 * shell, our children and the rest of the pipeline, and would outlive a SIGKILL.
 */
#pragma once

#include <sys/types.h>

enum outlet_kind {
    OUTLET_FILE,     /**< It has no reader to wait for. */
    OUTLET_SOCKET,   /**< Each send says not to wait. */
    OUTLET_REOPENED, /**< A pipe or terminal, through a non-blocking description of our own. */
    OUTLET_POLLED,   /**< One that we may not reopen, as under sudo: small writes, when ready. */
};

struct outlet {
    enum outlet_kind kind;
    int fd; /**< What to wait on after EAGAIN. */
};

/** `fd` is borrowed. */
struct outlet outlet_open(int fd);

/** May be called again. */
void outlet_close(struct outlet *outlet);

/** As write(2) on a non-blocking descriptor. */
ssize_t outlet_write(const struct outlet *outlet, const char *data, size_t size);
