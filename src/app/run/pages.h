/** Finding a reply's next page: --paginate, --next-url and --next-cursor. */
#pragma once

#include "cli/options.h"
#include "exec/attempt.h"

bool pages_are_followed(const struct options_pages *options);

/** Fails with ERROR_USAGE. */
bool pages_check(const struct options_pages *options, GError **error);

/**
 * The bookmark of the page after the one that came from `url`; NULL after the last, or with
 * `error` if there is no telling. A bookmark is a URL less the credentials of the job's own.
 */
char *pages_find_next(const struct options_pages *options, const struct job *job, const char *url,
                      const struct ending *ending, GError **error);

/** The bookmark of a URL. Free it with g_free. */
char *pages_bookmark(const struct job *job, const char *url);

/** The hop to a bookmark, after `pages` pages, with the credentials that the job has now. */
struct hop *pages_hop(const struct options *options, const struct job *job, const char *bookmark,
                      int64_t pages, GError **error);

/** The target of rel=next in the value of a Link header, which is changed in place; or NULL. */
const char *pages_next_link(char *links);
