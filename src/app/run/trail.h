/** The pages that one job has been led through, in this run and earlier ones. */
#pragma once

#include "app/run/resume.h"
#include "exec/attempt.h"

struct trail {
    const struct options *options;
    const struct resume *resume;
    const struct job *job;
    int64_t pages;   /**< That are done. */
    char *next_page; /**< A bookmark, or NULL. */
    char *dead_end;  /**< Why there is none though there should be, or NULL. */
    GHashTable *met; /**< Hashes of bookmarks. */
};

/** All are borrowed. */
struct trail trail_of(const struct options *options, const struct resume *resume,
                      const struct job *job);
void trail_clear(struct trail *trail);

/**
 * For the reply from `url`: set the ending's `next` or `dead_end`, unless it was the last page.
 * Returns the bookmark of the next, or NULL. Free it with g_free.
 */
char *trail_look_ahead(struct trail *trail, const char *url, struct ending *ending);
