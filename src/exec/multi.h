/** libcurl's multi interface, driven by libevent. */
#pragma once

#include <curl/curl.h>
#include <event2/event.h>

struct multi;

/** Called each time libcurl has had its turn, and can be called again. */
typedef void multi_callback(void *data);

/** Initialises libcurl. Up to `connections` are kept open; 0 leaves that to libcurl. */
struct multi *multi_new(struct event_base *base, size_t connections, multi_callback *after_turn,
                        void *data);

/** Clean up its easy handles first. */
void multi_free(struct multi *multi);

/** A handle for use with this multi only; it may be added again once removed. */
CURL *multi_new_easy(struct multi *multi);

/** The transfer begins on a later pass of the loop. */
void multi_add(struct multi *multi, CURL *easy);
void multi_remove(struct multi *multi, CURL *easy);

/** In `after_turn`: the CURLOPT_PRIVATE of a transfer that has ended, with its result; or NULL. */
void *multi_next_ended(struct multi *multi, CURLcode *result);
