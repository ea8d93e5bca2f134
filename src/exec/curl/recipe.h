/** A call of curl that is simple enough to be made with libcurl just as the tool would make it. */
#pragma once

#include "exec/curl/call.h"

#include <curl/curl.h>

/** Its strings are borrowed from the call. */
struct recipe {
    const char *method;
    const char *output;    /**< The file for the body; NULL for stdout. */
    const char *write_out; /**< -w, or NULL. */
    bool shows_headers;
    bool shows_errors;
    struct curl_slist *headers;
};

/**
 * Set up a new handle for the call. Returns false if only the real curl can be trusted with it.
 * Either way, clear the recipe once the handle is gone.
 */
bool recipe_prepare(struct recipe *recipe, const struct curl_call *call, CURL *easy);
void recipe_clear(struct recipe *recipe);
