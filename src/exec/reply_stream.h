/** A reply that comes in chunks: server-sent events, or JSON Lines. */
#pragma once

#include "job/capture.h"

/**
 * The text of each chunk in the last REPLY_JSON_MAX bytes, in order; the first may be cut. NULL if
 * the output does not open as a stream does, or holds a NUL. Release it with g_ptr_array_unref().
 */
GPtrArray *reply_stream_chunks(const struct capture *output);
