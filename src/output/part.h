/** Captured bytes on their way out, encoded a slice at a time so that no size holds up the loop. */
#pragma once

#include "job/capture.h"

/** All but the first are JSON members, written with a leading comma. */
enum part_role {
    PART_RAW,
    PART_JSON_BODY, /**< "body": the JSON value if it is one, else as PART_BODY. */
    PART_BODY,      /**< "body": a string if it is UTF-8 without NUL, else "body_base64". */
    PART_STDOUT,    /**< Likewise. */
    PART_STDERR,
};

struct part;

/** Takes the bytes of `capture` from `start` on, leaving the capture empty. */
struct part *part_new(enum part_role role, struct capture *capture, int64_t start);

/** The same, but the capture keeps its bytes. Free the part with g_free. */
struct part *part_borrow(enum part_role role, const struct capture *capture, int64_t start);

/** Also gives back the disk space of its bytes, where they are only the end of the capture. */
void part_free(struct part *part);

/** Add to a PART_RAW. Fails with ERROR_WRITE. */
bool part_append(struct part *part, const void *data, size_t size, GError **error);

/** Do a slice of the work, which may append nothing yet. Fails with ERROR_WRITE. */
bool part_step(struct part *part, GString *out, GError **error);

bool part_started(const struct part *part);
bool part_done(const struct part *part);

/** Whether the last byte that it gives is a newline. */
bool part_ends_line(const struct part *part);

/** Encode at once all of a capture that is in memory, leaving it as it is. */
void part_encode(enum part_role role, const struct capture *capture, GString *out);
