/** Request headers, as "Name: value" lines. */
#pragma once

#include "base/error.h"

/** The length of the HTTP token, such as a method or a header's name, that starts `text`. */
size_t header_line_token_length(const char *text);

/** Check for one line of "Name: value", or curl's "Name;". The error never shows the value. */
bool header_line_check(const char *line, GError **error);

/** Whether one of `lines`, which may be NULL, has the same name as `line`. */
bool header_line_is_among(const char *line, const char *const *lines);
