/**
 * The user's credentials for one job, each under a name that outlasts its value. A server may
 * repeat one in the link to a next page; the journal then gets the name in its place.
 */
#pragma once

#include "job/job.h"

struct keyring;

/** `headers` are the -H lines that all jobs share, and `user` is -u or NULL. */
struct keyring *keyring_new(const struct job *job, const char *const *headers, const char *user);
void keyring_free(struct keyring *keyring);

/** A copy of a bookmark, with names in place of credentials. Free it with g_free. */
char *keyring_hide(const struct keyring *keyring, const char *bookmark);

/** The reverse, with today's values. NULL, with ERROR_USAGE, if one is no longer given. */
char *keyring_restore(const struct keyring *keyring, const char *hidden, GError **error);
