/** Where a URL job goes next, once its first request has not settled it. */
#pragma once

#include "job/job.h"

#define HOP_REDIRECTS_MAX 10

struct hop {
    char *url;
    char *origin;  /**< Of `url`. Unless it is the job's own, it gets no header or credential. */
    int redirects; /**< Followed so far. */
    int resends;   /**< Of this request, after connections that died under it. */
    bool as_get;   /**< A redirect has turned the request into a GET with no body. */
    int64_t pages; /**< Of the job, fetched before this request. */
};

/**
 * The hop after a request with `method`, made at `from` (NULL at first), was redirected to the
 * absolute URL `location`. Fails on one redirect too many, and on anything but http and https.
 */
struct hop *hop_redirect(const struct hop *from, const char *method, int status,
                         const char *location, GError **error);

/** The hop that repeats the request made at `from` (NULL at first). */
struct hop *hop_resend(const struct hop *from, const struct job *job);

/**
 * The hop to the page at `url`, after `pages` others. With `as_get` it drops the job's method and
 * body. Fails on anything but http and https.
 */
struct hop *hop_page(const char *url, int64_t pages, bool as_get, GError **error);

void hop_free(struct hop *hop);
