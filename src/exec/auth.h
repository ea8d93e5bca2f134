/** Which origins the run's credentials are for: --auth-host and its default. */
#pragma once

#include "job/job.h"

/** Lists end with NULL, and any member may be NULL. Nothing is kept after auth_new(). */
struct auth_options {
    const char *const *hosts;   /**< --auth-host: "host", "host:port", an origin, or "*". */
    const char *user;           /**< -u */
    const char *const *headers; /**< Every -H line, templates included: only the names count. */
    const char *quota_url;
    const char *url_origin; /**< Of --url, when no placeholder can change it. */
};

struct auth;

/** Fails with ERROR_USAGE on a bad host, or when `hosts` leaves out that of `quota_url`. */
struct auth *auth_new(const struct auth_options *options, GError **error);
void auth_free(struct auth *auth);

enum auth_answer {
    AUTH_ALLOWED,
    AUTH_REFUSED, /**< The job is invalid. */
    /**
     * Only the first job's origin stood for the credentials, and this job has another. While
     * nothing has started that is a usage error; later, the job is invalid.
     */
    AUTH_AMBIGUOUS,
};

/** Ask about each job, in input order. Unless it is allowed, sets an error that suits either use.
 */
enum auth_answer auth_check(struct auth *auth, const struct job *job, GError **error);
