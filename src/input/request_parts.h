/** What -H, --data and --data-json add to each request. */
#pragma once

#include "input/input.h"
#include "input/values.h"

struct request_parts {
    GPtrArray *common_headers; /**< The constant -H lines, and then NULL. */
    GPtrArray *headers;        /**< Templates, for the others. */
    GPtrArray *credentials;    /**< Templates, for those whose name suggests a credential. */
    struct template *body;
    GBytes *constant_body;
    bool body_is_json;
    const char *body_file; /**< The path given as @FILE, borrowed; or NULL. */
};

/** Reads a body given as @FILE. Fails with ERROR_USAGE. */
struct request_parts *request_parts_new(const struct input_options *options, GError **error);
void request_parts_free(struct request_parts *parts);

/** Add the name of each placeholder, borrowed, to `names`. */
void request_parts_list_names(const struct request_parts *parts, GPtrArray *names);

/** The job's own headers and body come first; `json_body` says whether such a body is JSON. */
bool request_parts_apply(const struct request_parts *parts, struct job *job, bool json_body,
                         struct values *values, GError **error);
