/** Finding a quota in the JSON that a quota endpoint gives. */
#pragma once

#include "job/capture.h"
#include "limit/announcement.h"

/** Any member may be NULL. */
struct quota_json_options {
    const char *resource;      /**< --quota-resource */
    const char *path;          /**< --quota-path */
    const char *const *fields; /**< --quota-field, as "NAME=PATH" up to a NULL. */
};

/** Fails with ERROR_USAGE, naming the option. */
bool quota_json_check(const struct quota_json_options *options, GError **error);

/**
 * Read one quota, with checked options. `now` is Unix time on the service's clock.
 * Fails, saying what is missing, unless `body` tells how much remains.
 */
bool quota_json_read(struct announcement *out, const struct capture *body,
                     const struct quota_json_options *options, usec now, GError **error);
