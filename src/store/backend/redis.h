/** The backend for many hosts: Redis or Valkey, alone, behind Sentinel or as a cluster. */
#pragma once

#include "store/backend/backend.h"

#include <event2/event.h>

/**
 * Share `id` through the server at `url`, in keys that start with `prefix`. Both may be any bytes.
 * Fails only for a bad URL (ERROR_USAGE): the first operation connects. An operation that gets no
 * answer within `timeout` fails with ERROR_STORE; a listing has that long for each page of SCAN.
 * The process must ignore or block SIGPIPE.
 */
struct backend *redis_backend_new(struct event_base *base, const char *url, const char *prefix,
                                  const char *id, usec timeout, GError **error);
