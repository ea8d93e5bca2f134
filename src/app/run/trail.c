#include "app/run/trail.h"

#include "app/run/pages.h"
#include "output/journal/identity.h"

#include <inttypes.h>

struct trail trail_of(const struct options *options, const struct resume *resume,
                      const struct job *job) {
    return (struct trail){.options = options,
                          .resume = resume,
                          .job = job,
                          .pages = job->history.pages,
                          .next_page = g_strdup(job->next_page)};
}

void trail_clear(struct trail *trail) {
    g_clear_pointer(&trail->met, g_hash_table_unref);
    g_clear_pointer(&trail->next_page, g_free);
    g_clear_pointer(&trail->dead_end, g_free);
}

/* Whether the job has not been led there before. */
static bool meet_page(struct trail *trail, const char *bookmark) {
    const struct resume *resume = trail->resume;
    g_autofree char *hidden =
        resume->journal ? resume_hide_credentials(resume, trail->job, bookmark) : NULL;
    const int64_t hash = identity_of_text(hidden ? hidden : bookmark);
    if (resume->journal) {
        journal_add_page(resume->journal, trail->job, hash);
    }
    return g_hash_table_add(trail->met, g_memdup2(&hash, sizeof hash));
}

static void recall_pages(struct trail *trail) {
    struct journal *journal = trail->resume->journal;
    const struct job *job = trail->job;
    trail->met = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    if (journal && job->next_page) {
        journal_list_pages(journal, job, trail->met);
    } else if (journal) {
        journal_forget_pages(journal, job);
    }
    g_autofree char *first = pages_bookmark(job, job->url);
    meet_page(trail, first);
}

char *trail_look_ahead(struct trail *trail, const char *url, struct ending *ending) {
    const struct options *options = trail->options;
    const struct job *job = trail->job;
    const int64_t page = trail->pages + 1;
    if (options->pages.max_pages > 0 && page >= options->pages.max_pages) {
        return NULL;
    }
    g_autoptr(GError) error = NULL;
    char *next = pages_find_next(&options->pages, job, url, ending, &error);
    if (next && !trail->met) {
        recall_pages(trail);
    }
    if (next && !meet_page(trail, next)) {
        error_set(&error, ERROR_USAGE, "it leads back to a page already fetched, in a loop");
    } else if (next) {
        ending->next = pages_hop(options, job, next, page, &error);
    }
    if (error) {
        ending->dead_end = trail->dead_end =
            g_strdup_printf("cannot go on from page %" PRId64 ": %s", page, error->message);
        g_clear_pointer(&next, g_free);
    }
    return next;
}
