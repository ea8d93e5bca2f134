/** Reading what a reply's headers announce about quota, in whichever dialect. */
#pragma once

#include "limit/announcement.h"

/** Collects the headers of one reply at a time. */
struct limit_headers;

struct limit_headers *limit_headers_new(void);
void limit_headers_free(struct limit_headers *headers);

/** Forget the reply, to collect the next. */
void limit_headers_reset(struct limit_headers *headers);

/**
 * Take one header line as received: `size` bytes, unterminated, with or without the line end.
 * A line that says nothing of limits costs one look-up. Nothing is allocated.
 */
void limit_headers_feed(struct limit_headers *headers, const char *line, size_t size);

/**
 * What the lines fed so far announce; whatever is malformed is left out. `now` is our Unix time
 * at the reply's receipt, and stands in for a missing Date.
 */
void limit_headers_read(const struct limit_headers *headers, usec now, struct announcement *out);

/** The Date header as sent, or NULL. Valid until the next feed or reset. */
const char *limit_headers_date(const struct limit_headers *headers);
