/* The value of a Link header on the first line, and then a JSON reply with a "next". */
#include "app/run/pages.h"

#include "../fuzz.h"
#include "job/url.h"

#include <string.h>

#define SECRET "hunter2hunter2"
#define ORIGIN "https://example.com"
#define FIRST_PAGE "https://user:" SECRET "@example.com/items?cursor=0&token=" SECRET

static void check_link(const char *links) {
    g_autofree char *copy = g_strdup(links);
    const char *target = pages_next_link(copy);
    if (target) {
        g_autofree char *bracketed = g_strconcat("<", target, ">", NULL);
        g_assert_nonnull(strstr(links, bracketed));
    }
}

/* A bookmark is stored, and another origin must get no credential of the job's. */
static void follow(const struct options *options, const struct ending *ending) {
    struct job *job = job_new(JOB_URL);
    job->url = g_strdup(FIRST_PAGE);
    job->origin = g_strdup(ORIGIN);
    GError *error = NULL;
    g_autofree char *bookmark = pages_find_next(&options->pages, job, job->url, ending, &error);
    g_clear_error(&error);
    struct hop *hop = bookmark ? pages_hop(options, job, bookmark, 1, &error) : NULL;
    if (bookmark && fuzz_outcome(hop, &error)) {
        g_assert_null(strstr(bookmark, SECRET));
        g_assert_true(strcmp(hop->origin, ORIGIN) == 0 || !strstr(hop->url, SECRET));
        g_assert_true(strcmp(hop->origin, ORIGIN) == 0 || !options->pages.next_cursor);
    }
    hop_free(hop);
    job_free(job);
}

void fuzz_pages(const char *data, size_t size) {
    g_autofree char *links = fuzz_take_line(&data, &size);
    check_link(links);

    /* A server that writes the secret out knows it already. */
    if (strstr(data, "hunter")) {
        return;
    }
    struct ending ending = {0};
    g_assert_true(capture_append(&ending.outcome.out, data, size, NULL));
    follow(&(struct options){.pages.next_url = "next"}, &ending);
    follow(&(struct options){.pages.next_cursor = "cursor=next"}, &ending);
    capture_clear(&ending.outcome.out);
}
