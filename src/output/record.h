/** The bytes that one result prints. */
#pragma once

#include "output/sink.h"

/** A command's stdout and stderr. */
#define RECORD_INSERTS_MAX 2

/** Output too large for memory, which belongs at `position` in the record's text. */
struct insert {
    size_t position;
    enum part_role role;
    struct capture capture; /**< On disk. The bytes run from `start` to its end. */
    int64_t start;
};

struct record {
    GString *text;
    size_t insert_count;
    struct insert inserts[RECORD_INSERTS_MAX];
};

struct record *record_new(void);
void record_free(struct record *record);

/** Add captured output at the end of the text. It may take the bytes out of `capture`. */
void record_add(struct record *record, enum part_role role, struct capture *capture);

/** Queue it all, with nothing in between, and free it. */
void record_send(struct record *record, struct sink *sink);
