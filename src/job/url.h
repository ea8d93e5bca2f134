/** The parts of a URL that limits and credentials go by. */
#pragma once

#include "base/error.h"

/**
 * "scheme://host[:port]" in one spelling: lower case, no userinfo, trailing dot or default port.
 * Fails, naming the cause, unless `url` is an http or https URL that libcurl accepts.
 */
char *url_origin(const char *url, GError **error);

/** The host of an origin, without the port. Free it with g_free. */
char *url_origin_host(const char *origin);

/** Whether `text` starts with "http://" or "https://", in either case. */
bool url_has_web_scheme(const char *text);

/** The length of "scheme://authority" at the start of `text`; 0 if it has no "scheme://". */
size_t url_authority_end(const char *text);
