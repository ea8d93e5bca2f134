/** The bytes that one result prints. */
#pragma once

#include "output/sink.h"

/** A command's stdout and stderr. */
#define PRINTOUT_INSERTS_MAX 2

/** Output too large for memory, which belongs at `position` in the printout's text. */
struct insert {
    size_t position;
    enum part_role role;
    struct capture capture; /**< On disk. The bytes run from `start` to its end. */
    int64_t start;
};

/** The rows of a journal that hold a copy of a printout; zeros if none do. */
struct receipt {
    int64_t first;
    int64_t last;
};

struct printout {
    struct receipt receipt;
    GString *text;
    size_t insert_count;
    struct insert inserts[PRINTOUT_INSERTS_MAX];
};

struct printout *printout_new(void);
void printout_free(struct printout *printout);

/** Add captured output at the end of the text. It may take the bytes out of `capture`. */
void printout_add(struct printout *printout, enum part_role role, struct capture *capture);

bool printout_is_empty(const struct printout *printout);

/** Takes `size` bytes; false stops the printout_copy() that called it. */
typedef bool printout_copy_fn(void *data, const char *bytes, size_t size);

/** Pass on all its bytes, a slice at a time, and leave it as it is. Fails with ERROR_WRITE. */
bool printout_copy(const struct printout *printout, printout_copy_fn *take, void *data,
                   GError **error);

/** Queue it all, with nothing in between, and free it. */
void printout_send(struct printout *printout, struct sink *sink);
