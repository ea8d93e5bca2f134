/**
 * Runs a curl line as a command with the shim on its PATH, to see the replies that it gets. When
 * its first request is refused, the line is ended there and then, and the job is throttled.
 */
#pragma once

#include "exec/command.h"
#include "exec/curl/line.h"

struct watcher;

struct watcher *watcher_new(const struct engine_context *context, struct commands *commands);
void watcher_free(struct watcher *watcher);

void watcher_start(struct watcher *watcher, const struct attempt *attempt,
                   const struct curl_line *line);
