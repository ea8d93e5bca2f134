#include "exec/auth.h"

#include "base/redact.h"
#include "job/url.h"

#include <string.h>

struct auth {
    char *credential;    /* How messages name it; NULL when any origin will do. */
    GHashTable *origins; /* Allowed exactly. */
    GHashTable *hosts;   /* Allowed with any scheme and port. */
    char *first_origin;  /* Stands in when both are empty. */
};

static char *name_credential(const struct auth_options *options) {
    if (options->user) {
        return g_strdup("-u");
    }
    for (const char *const *line = options->headers; line && *line; line++) {
        g_autofree char *name = g_strndup(*line, strcspn(*line, ":;"));
        if (redact_is_secret_name(name)) {
            return g_strdup_printf("the %s header", name);
        }
    }
    return NULL;
}

static bool allow_origin(struct auth *auth, const char *url, GError **error) {
    char *origin = url_origin(url, error);
    if (origin) {
        g_hash_table_add(auth->origins, origin);
    }
    return origin != NULL;
}

static bool allow_host(struct auth *auth, const char *host, GError **error) {
    if (url_authority_end(host)) {
        return allow_origin(auth, host, error);
    }
    if (strpbrk(host, "/?#@*,")) {
        return error_set(error, ERROR_USAGE, "give one host, host:port or origin, or * for any");
    }
    g_autofree char *plain = g_strconcat("http://", host, NULL);
    const char *colon = strrchr(host, ':');
    if (colon && !strchr(colon, ']')) {
        g_autofree char *secure = g_strconcat("https://", host, NULL);
        return allow_origin(auth, plain, error) && allow_origin(auth, secure, error);
    }
    g_autofree char *origin = url_origin(plain, error);
    if (origin) {
        g_hash_table_add(auth->hosts, url_origin_host(origin));
    }
    return origin != NULL;
}

static bool allows(const struct auth *auth, const char *origin) {
    if (!auth->credential || g_hash_table_contains(auth->origins, origin)) {
        return true;
    }
    g_autofree char *host = url_origin_host(origin);
    return g_hash_table_contains(auth->hosts, host);
}

static bool allow_hosts(struct auth *auth, const char *const *hosts, GError **error) {
    for (; *hosts; hosts++) {
        if (strcmp(*hosts, "*") == 0) {
            g_clear_pointer(&auth->credential, g_free);
        } else if (!allow_host(auth, *hosts, error)) {
            g_prefix_error(error, "--auth-host %s: ", *hosts);
            return false;
        }
    }
    return true;
}

static bool configure(struct auth *auth, const struct auth_options *options, GError **error) {
    g_autofree char *quota = options->quota_url ? url_origin(options->quota_url, error) : NULL;
    if (options->quota_url && !quota) {
        g_prefix_error(error, "--quota-url: ");
        return false;
    }
    if (!options->hosts || !*options->hosts) {
        return (!quota || allow_origin(auth, quota, error)) &&
               (!options->url_origin || allow_origin(auth, options->url_origin, error));
    }
    if (!allow_hosts(auth, options->hosts, error)) {
        return false;
    }
    return !quota || allows(auth, quota) ||
           error_set(error, ERROR_USAGE, "--quota-url would send %s to %s; add --auth-host %s",
                     auth->credential, quota, quota);
}

struct auth *auth_new(const struct auth_options *options, GError **error) {
    struct auth *auth = g_new(struct auth, 1);
    *auth = (struct auth){
        .credential = name_credential(options),
        .origins = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .hosts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    if (!configure(auth, options, error)) {
        auth_free(auth);
        return NULL;
    }
    return auth;
}

void auth_free(struct auth *auth) {
    if (!auth) {
        return;
    }
    g_free(auth->credential);
    g_hash_table_unref(auth->origins);
    g_hash_table_unref(auth->hosts);
    g_free(auth->first_origin);
    g_free(auth);
}

enum auth_answer auth_check(struct auth *auth, const struct job *job, GError **error) {
    if (job->kind != JOB_URL || allows(auth, job->origin)) {
        return AUTH_ALLOWED;
    }
    if (auth->first_origin) {
        error_set(error, ERROR_USAGE,
                  "%s would go to both %s and %s; say which hosts may have it with --auth-host",
                  auth->credential, auth->first_origin, job->origin);
        return AUTH_AMBIGUOUS;
    }
    if (g_hash_table_size(auth->origins) == 0 && g_hash_table_size(auth->hosts) == 0) {
        auth->first_origin = g_strdup(job->origin);
        g_hash_table_add(auth->origins, g_strdup(job->origin));
        return AUTH_ALLOWED;
    }
    error_set(error, ERROR_USAGE, "%s is not meant for %s; allow it with --auth-host",
              auth->credential, job->origin);
    return AUTH_REFUSED;
}
