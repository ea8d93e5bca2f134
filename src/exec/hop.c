#include "exec/hop.h"

#include "job/url.h"

#include <string.h>

/* As browsers do: 303 asks for a GET, and 301 and 302 have come to mean that after a POST. */
static bool turns_into_get(const char *method, int status) {
    if (status == 303) {
        return strcmp(method, "HEAD") != 0;
    }
    return (status == 301 || status == 302) && strcmp(method, "POST") == 0;
}

struct hop *hop_redirect(const struct hop *from, const char *method, int status,
                         const char *location, GError **error) {
    const int followed = from ? from->redirects : 0;
    if (followed >= HOP_REDIRECTS_MAX) {
        error_set(error, ERROR_USAGE, "more than %d redirects", HOP_REDIRECTS_MAX);
        return NULL;
    }
    char *origin = url_origin(location, error);
    if (!origin) {
        g_prefix_error(error, "cannot follow the redirect: ");
        return NULL;
    }
    struct hop *hop = g_new(struct hop, 1);
    *hop = (struct hop){
        .url = g_strdup(location),
        .origin = origin,
        .redirects = followed + 1,
        .as_get = (from && from->as_get) || turns_into_get(method, status),
        .pages = from ? from->pages : 0,
    };
    return hop;
}

struct hop *hop_resend(const struct hop *from, const struct job *job) {
    struct hop *hop = g_new(struct hop, 1);
    *hop = from ? *from : (struct hop){.url = job->url, .origin = job->origin};
    hop->url = g_strdup(hop->url);
    hop->origin = g_strdup(hop->origin);
    hop->resends++;
    return hop;
}

struct hop *hop_page(const char *url, int64_t pages, bool as_get, GError **error) {
    char *origin = url_origin(url, error);
    if (!origin) {
        return NULL;
    }
    struct hop *hop = g_new(struct hop, 1);
    *hop = (struct hop){.url = g_strdup(url), .origin = origin, .as_get = as_get, .pages = pages};
    return hop;
}

void hop_free(struct hop *hop) {
    if (!hop) {
        return;
    }
    g_free(hop->url);
    g_free(hop->origin);
    g_free(hop);
}
