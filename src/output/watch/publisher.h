/** Where --metrics go: a file that is replaced each second, or /metrics on an address. */
#pragma once

#include "output/log.h"

typedef void publisher_write_fn(GString *text, void *data);

struct publisher;

/** Whether the value of --metrics names a file. */
bool publisher_is_file(const char *target);

/** Calls `write` at once for a file. Fails with ERROR_USAGE or ERROR_WRITE. */
struct publisher *publisher_new(struct event_base *base, const char *target, struct log *log,
                                publisher_write_fn *write, void *data, GError **error);
void publisher_free(struct publisher *publisher);

/** Bring the file, if it is one, up to date. Fails with ERROR_WRITE. */
bool publisher_flush(struct publisher *publisher, GError **error);
