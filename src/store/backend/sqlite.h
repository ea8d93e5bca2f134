/** The backend for the processes of one host: a private SQLite file per id. */
#pragma once

#include "store/backend/backend.h"

#include <event2/event.h>

/**
 * Share `id`, which may be any bytes, through a folder of its own under `state_dir`. The folder is
 * created at once (ERROR_WRITE if it cannot be), the file by the first operation. An operation that
 * cannot get the file's lock within `timeout` fails with ERROR_STORE. A file that was deleted or
 * replaced counts as `restarted`. The process must ignore or block SIGPIPE.
 */
struct backend *sqlite_backend_new(struct event_base *base, const char *state_dir, const char *id,
                                   usec timeout, GError **error);
