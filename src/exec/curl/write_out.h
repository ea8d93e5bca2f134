/** curl's -w, for the variables that scripts commonly ask for. */
#pragma once

#include <curl/curl.h>
#include <glib.h>
#include <stdbool.h>

/** Append what -w prints for `format`. Returns false if it asks for more than is done here. */
bool write_out_append(GString *out, const char *format, CURL *easy, CURLcode result);
