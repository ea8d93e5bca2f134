#include "job/url.h"

#include <curl/curl.h>
#include <string.h>

/* libcurl refuses longer ones. */
#define URL_LENGTH_MAX 8000000

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURLU, curl_url_cleanup)

bool url_has_web_scheme(const char *text) {
    return g_ascii_strncasecmp(text, "https://", strlen("https://")) == 0 ||
           g_ascii_strncasecmp(text, "http://", strlen("http://")) == 0;
}

size_t url_authority_end(const char *text) {
    const char *at = text;
    while (g_ascii_isalnum(*at) || *at == '+' || *at == '-' || *at == '.') {
        at++;
    }
    if (at == text || strncmp(at, "://", strlen("://")) != 0) {
        return 0;
    }
    at += strlen("://");
    return (size_t)(at - text) + strcspn(at, "/?#");
}

static bool has_space_or_control(const char *text) {
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at <= ' ' || *at == 0x7f) {
            return true;
        }
    }
    return false;
}

static const char *default_port(const char *url) {
    return g_ascii_tolower(url[strlen("http")]) == 's' ? "443" : "80";
}

/* Past a number from 0 to `max` with no leading zero, or NULL. */
static const char *skip_number(const char *at, int max) {
    const char *start = at;
    int value = 0;
    for (; g_ascii_isdigit(*at) && value <= max; at++) {
        value = value * 10 + (*at - '0');
    }
    return at == start || value > max || (*start == '0' && at > start + 1) ? NULL : at;
}

/* Past a lower-case name or four decimal numbers, or NULL: libcurl respells 0x7f.1 and the like. */
static const char *skip_plain_host(const char *at) {
    if (g_ascii_islower(*at)) {
        while (g_ascii_islower(*at) || g_ascii_isdigit(*at) || *at == '-' || *at == '.') {
            at++;
        }
        return at[-1] == '.' ? NULL : at;
    }
    at = skip_number(at, 255);
    for (int dots = 0; at && dots < 3; dots++) {
        at = *at == '.' ? skip_number(at + 1, 255) : NULL;
    }
    return at;
}

/* Nearly every URL starts with its origin as we spell it, and parsing costs ten times this test. */
static bool starts_with_origin(const char *url, size_t length) {
    if (!g_str_has_prefix(url, "https://") && !g_str_has_prefix(url, "http://")) {
        return false;
    }
    const char *at = skip_plain_host(strchr(url, '/') + 2);
    if (at && *at == ':' && at[1] != '0') {
        const char *port = at + 1;
        at = skip_number(port, 65535);
        if (at && strncmp(port, default_port(url), (size_t)(at - port)) == 0) {
            return false;
        }
    }
    return at == url + length;
}

static char *parse_origin(const char *url, GError **error) {
    g_autoptr(CURLU) parsed = curl_url();
    char *host = NULL;
    CURLUcode code = curl_url_set(parsed, CURLUPART_URL, url, 0);
    if (code == CURLUE_OK) {
        code = curl_url_get(parsed, CURLUPART_HOST, &host, 0);
    }
    if (code != CURLUE_OK) {
        error_set(error, ERROR_USAGE, "%s", curl_url_strerror(code));
        return NULL;
    }

    GString *origin = g_string_new_len(url, strchr(url, ':') - url);
    g_string_append_printf(origin, "://%s", host);
    if (g_str_has_suffix(host, ".")) {
        g_string_truncate(origin, origin->len - 1);
    }
    char *port = NULL;
    if (curl_url_get(parsed, CURLUPART_PORT, &port, CURLU_NO_DEFAULT_PORT) == CURLUE_OK) {
        g_string_append_printf(origin, ":%s", port);
    }
    curl_free(port);
    curl_free(host);
    return g_string_free(g_string_ascii_down(origin), false);
}

/* What is wrong with `url` at a glance, or NULL. */
static const char *plain_fault(const char *url, size_t authority_end) {
    if (!url_has_web_scheme(url)) {
        return "it does not start with http:// or https://";
    }
    /* libcurl would take the first part of the path for the host. */
    if (url[authority_end - 1] == '/') {
        return "it has no host";
    }
    if (has_space_or_control(url)) {
        return "it holds a space or a control character; write a space as %20";
    }
    return strlen(url) > URL_LENGTH_MAX ? "it is longer than 8 MB" : NULL;
}

char *url_origin(const char *url, GError **error) {
    const size_t length = url_authority_end(url);
    const char *fault = plain_fault(url, length);
    if (fault) {
        error_set(error, ERROR_USAGE, "%s", fault);
        return NULL;
    }
    return starts_with_origin(url, length) ? g_strndup(url, length) : parse_origin(url, error);
}

char *url_origin_host(const char *origin) {
    const char *host = strchr(origin, '/') + 2;
    return g_strndup(host, *host == '[' ? strcspn(host, "]") + 1 : strcspn(host, ":"));
}
