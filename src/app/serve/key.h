/** Whose quota a request spends. */
#pragma once

#include "cli/options.h"

#include <event2/http.h>

/** The longest key that is kept as it is. */
#define KEY_MAX 128

/** A key that no request can have. */
#define KEY_OF_NOBODY "peer:"

struct key {
    char text[KEY_MAX + 1];
};

/** The key that a header with this value gives. */
struct key key_of_value(const char *value);

/** Fails if the request has the key header more than once. */
bool key_of_request(struct key *key, struct evhttp_request *request, const struct options *options);
