#include "exec/request.h"

#include <string.h>

void request_init(struct request *request, CURL *easy, const struct http_options *options) {
    *request = (struct request){
        .easy = easy,
        .options = options,
        .plain_get = true,
        .headers = g_array_new(false, false, sizeof(struct curl_slist)),
    };
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
    curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(easy, CURLOPT_PROXY, options->proxy);
    if (options->cacert) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, options->cacert);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    }
    if (options->insecure) {
        curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 0L);
    }
}

void request_clear(struct request *request) {
    g_array_unref(request->headers);
}

static void set_credentials(struct request *request, bool give) {
    static const struct http_options none;
    if (give == request->has_credentials) {
        return;
    }
    const struct http_options *from = give ? request->options : &none;
    const long netrc = from->netrc ? CURL_NETRC_OPTIONAL : CURL_NETRC_IGNORED;
    curl_easy_setopt(request->easy, CURLOPT_USERPWD, from->user);
    curl_easy_setopt(request->easy, CURLOPT_NETRC, netrc);
    curl_easy_setopt(request->easy, CURLOPT_SSLCERT, from->cert);
    curl_easy_setopt(request->easy, CURLOPT_SSLKEY, from->cert_key);
    request->has_credentials = give;
}

/* Many servers insist on a Content-Length with these, even if it is 0. */
static bool expects_body(const char *method) {
    return g_strv_contains((const char *const[]){"POST", "PUT", "PATCH", NULL}, method);
}

static void set_method(struct request *request, GBytes *body) {
    CURL *easy = request->easy;
    const bool plain_get = !body && strcmp(request->method, "GET") == 0;
    if (plain_get && request->plain_get) {
        return;
    }
    request->plain_get = plain_get;
    curl_easy_setopt(easy, CURLOPT_HTTPGET, 1L);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, plain_get ? NULL : request->method);
    if (strcmp(request->method, "HEAD") == 0) {
        curl_easy_setopt(easy, CURLOPT_NOBODY, 1L);
    } else if (body || expects_body(request->method)) {
        size_t size = 0;
        const char *bytes = body ? g_bytes_get_data(body, &size) : NULL;
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)size);
        /* With NULL, libcurl would read the body from our stdin. */
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, bytes ? bytes : "");
    }
}

bool request_is_same_header(const char *line, const char *other) {
    const size_t length = strcspn(line, ":;");
    return strcspn(other, ":;") == length && g_ascii_strncasecmp(line, other, length) == 0;
}

/* Whether one of the first `count` headers has the name of `line`. */
static bool is_overridden(const GArray *headers, guint count, const char *line) {
    for (guint i = 0; i < count; i++) {
        if (request_is_same_header(g_array_index(headers, struct curl_slist, i).data, line)) {
            return true;
        }
    }
    return false;
}

typedef bool header_filter(const char *line);

static bool is_any_header(const char *line G_GNUC_UNUSED) {
    return true;
}

static bool is_content_type(const char *line) {
    return request_is_same_header(line, "Content-Type");
}

static bool outlives_body(const char *line) {
    return g_ascii_strncasecmp(line, "Content-", strlen("Content-")) != 0 &&
           !request_is_same_header(line, "Transfer-Encoding");
}

/* Lines of one call may share a name; a name from an earlier call wins. */
static void add_headers(GArray *headers, const char *const *lines, header_filter *wanted) {
    const guint earlier = headers->len;
    for (; lines && *lines; lines++) {
        if (wanted(*lines) && !is_overridden(headers, earlier, *lines)) {
            const struct curl_slist node = {.data = (char *)*lines};
            g_array_append_val(headers, node);
        }
    }
}

static struct curl_slist *link_headers(GArray *headers) {
    struct curl_slist *first = NULL;
    for (guint i = headers->len; i-- > 0;) {
        struct curl_slist *node = &g_array_index(headers, struct curl_slist, i);
        node->next = first;
        first = node;
    }
    return first;
}

static void set_headers(struct request *request, const struct job *job, bool as_get, bool at_home) {
    GArray *headers = g_array_set_size(request->headers, 0);
    const bool has_body = job->body && !as_get;
    if (at_home) {
        header_filter *wanted = as_get ? outlives_body : is_any_header;
        add_headers(headers, (const char *const *)job->headers, wanted);
        add_headers(headers, (const char *const *)job->credentials, wanted);
        add_headers(headers, request->options->headers, wanted);
    } else if (has_body) {
        add_headers(headers, (const char *const *)job->headers, is_content_type);
    }
    add_headers(headers, (const char *const *)job->conditions, is_any_header);
    /* An empty value turns off libcurl's own: a wait for "100 Continue", or a type for no body. */
    if (!request->plain_get) {
        const char *const unwanted[] = {has_body ? "Expect:" : "Content-Type:", NULL};
        add_headers(headers, unwanted, is_any_header);
    }
    curl_easy_setopt(request->easy, CURLOPT_HTTPHEADER, link_headers(headers));
}

void request_prepare(struct request *request, const struct job *job, const struct hop *hop) {
    const bool as_get = hop && hop->as_get;
    const bool at_home = !hop || strcmp(hop->origin, job->origin) == 0;
    request->origin = hop ? hop->origin : job->origin;
    request->method = as_get ? "GET" : job_method(job, request->options->method);
    curl_easy_setopt(request->easy, CURLOPT_URL, hop ? hop->url : job->url);
    set_credentials(request, at_home);
    set_method(request, as_get ? NULL : job->body);
    set_headers(request, job, as_get, at_home);
}

/*
 * A server retires an HTTP/2 connection after so many requests and turns away those under way.
 * libcurl does not tell that from a loss, so requests that cannot be repeated would end as unknown.
 */
void request_choose_version(struct request *request, bool repeatable) {
    const bool multiplex = repeatable && g_str_has_prefix(request->origin, "https:");
    curl_easy_setopt(request->easy, CURLOPT_HTTP_VERSION,
                     (long)(multiplex ? CURL_HTTP_VERSION_2TLS : CURL_HTTP_VERSION_1_1));
    curl_easy_setopt(request->easy, CURLOPT_PIPEWAIT, (long)multiplex);
}
