#include "app/run/pages.h"

#include "base/redact.h"
#include "exec/header_list.h"
#include "exec/reply_json.h"
#include "input/json_span.h"
#include "job/url.h"

#include <curl/curl.h>
#include <string.h>

/* In a bookmark, the value of a parameter that is as in the job's URL. No URL holds a space. */
#define AS_IN_JOB " "
#define BOM "\xef\xbb\xbf"

bool pages_are_followed(const struct options_pages *options) {
    return options->follow_links || options->next_url || options->next_cursor;
}

bool pages_check(const struct options_pages *options, GError **error) {
    return !options->next_cursor ||
           g_regex_match_simple("^[^=&# ]+=.", options->next_cursor, G_REGEX_RAW, 0) ||
           error_set(error, ERROR_USAGE,
                     "--next-cursor %s: give PARAM=PATH, as in cursor=meta.next_cursor",
                     options->next_cursor);
}

/* A URL in the parts that matter here. Its fragment is dropped. */
struct address {
    char *base; /* Up to the query, less any userinfo. */
    char *userinfo;
    GStrv parameters;
};

static struct address address_of(const char *url) {
    g_autofree char *text = g_strndup(url, strcspn(url, "#"));
    char *query = text;
    strsep(&query, "?");
    struct address address = {.parameters = g_strsplit(query ? query : "", "&", -1)};
    const char *at_sign = memrchr(text, '@', url_authority_end(text));
    if (at_sign) {
        const char *start = strchr(text, '/') + 2;
        address.userinfo = g_strndup(start, (size_t)(at_sign + 1 - start));
        address.base = g_strdup_printf("%.*s%s", (int)(start - text), text, at_sign + 1);
    } else {
        address.base = g_strdup(text);
    }
    return address;
}

static void address_clear(struct address *address) {
    g_free(address->base);
    g_free(address->userinfo);
    g_strfreev(address->parameters);
}

/* Clears the address. */
static char *address_join(struct address *address, const char *userinfo) {
    g_autofree char *query = g_strjoinv("&", address->parameters);
    GString *url = g_string_new(address->base);
    if (userinfo) {
        g_string_insert(url, strchr(url->str, '/') + 2 - url->str, userinfo);
    }
    g_string_append_printf(url, "%s%s", *query ? "?" : "", query);
    address_clear(address);
    return g_string_free(url, false);
}

/* The parameter with the same name as `other`, or the NULL that ends them. */
static char **find_parameter(const struct address *address, const char *other) {
    const size_t length = strcspn(other, "=");
    char **parameter = address->parameters;
    while (*parameter &&
           (strcspn(*parameter, "=") != length || strncmp(*parameter, other, length) != 0)) {
        parameter++;
    }
    return parameter;
}

static bool says_the_same(const char *parameter, const char *other) {
    g_autofree char *plain = g_uri_unescape_string(parameter, NULL);
    g_autofree char *other_plain = g_uri_unescape_string(other, NULL);
    return strcmp(plain ? plain : parameter, other_plain ? other_plain : other) == 0;
}

char *pages_bookmark(const struct job *job, const char *url) {
    struct address own = address_of(job->url);
    struct address page = address_of(url);
    for (char **parameter = page.parameters; *parameter; parameter++) {
        g_autofree char *name = g_strndup(*parameter, strcspn(*parameter, "="));
        const char *given = *find_parameter(&own, name);
        if (given && redact_is_secret_name(name) && says_the_same(given, *parameter)) {
            g_free(*parameter);
            *parameter = g_strconcat(name, "=" AS_IN_JOB, NULL);
        }
    }
    address_clear(&own);
    return address_join(&page, NULL);
}

struct hop *pages_hop(const struct options *options, const struct job *job, const char *bookmark,
                      int64_t pages, GError **error) {
    struct address own = address_of(job->url);
    struct address page = address_of(bookmark);
    for (char **parameter = page.parameters; *parameter; parameter++) {
        const char *given = *find_parameter(&own, *parameter);
        if (given && g_str_has_suffix(*parameter, "=" AS_IN_JOB)) {
            g_free(*parameter);
            *parameter = g_strdup(given);
        }
    }
    g_autofree char *origin = url_origin(page.base, NULL);
    g_autofree char *url =
        address_join(&page, g_strcmp0(origin, job->origin) == 0 ? own.userinfo : NULL);
    address_clear(&own);
    /* A cursor belongs to the request that it came from; a link stands by itself. */
    const bool as_get = !options->pages.next_cursor &&
                        (job->body || strcmp(job_method(job, options->http.method), "GET") != 0);
    return hop_page(url, pages, as_get, error);
}

static bool has_word(const char *words, const char *wanted) {
    g_autofree char *lower = g_ascii_strdown(words, -1);
    g_auto(GStrv) each = g_strsplit_set(lower, " \t", -1);
    return g_strv_contains((const char *const *)each, wanted);
}

const char *pages_next_link(char *links) {
    while (links && (links = strchr(links, '<'))) {
        const char *target = strsep(&links, ">") + 1;
        struct header_item item;
        const char *relation =
            header_list_next(&item, &links) ? header_list_parameter(&item, "rel") : NULL;
        if (relation && has_word(relation, "next")) {
            return target;
        }
    }
    return NULL;
}

/* As it is written, since a number may have more digits than a double. NULL if it is blank. */
static char *read_value(const struct capture *body, const char *path, GError **error) {
    if (body->size == 0) {
        return NULL;
    }
    if (body->size > REPLY_JSON_MAX) {
        error_set(error, ERROR_USAGE, "the reply is over %d MiB, too large to read as JSON",
                  REPLY_JSON_MAX >> 20);
        return NULL;
    }
    g_autoptr(GString) text = capture_head(body, REPLY_JSON_MAX);
    const size_t skip = g_str_has_prefix(text->str, BOM) ? strlen(BOM) : 0;
    struct json_span root;
    struct json_span value;
    if (!json_span_parse(&root, text->str + skip, text->len - skip, NULL)) {
        error_set(error, ERROR_USAGE, "the reply is not JSON");
        return NULL;
    }
    if (!json_span_find(root, path, &value) || strchr("nf", *value.text)) {
        return NULL;
    }
    if (strchr("{[t", *value.text)) {
        error_set(error, ERROR_USAGE, "%s is neither text nor a number", path);
        return NULL;
    }
    g_autoptr(GString) content = g_string_new(NULL);
    json_span_text(value, content);
    return content->len > 0 ? g_strdup(content->str) : NULL;
}

static char *follow_cursor(const char *option, const struct job *job, const struct capture *body,
                           GError **error) {
    const char *path = strchr(option, '=') + 1;
    g_autofree char *cursor = read_value(body, path, error);
    if (!cursor) {
        return NULL;
    }
    g_autofree char *escaped = g_uri_escape_string(cursor, NULL, false);
    struct address page = address_of(job->url);
    g_autofree char *setting = g_strdup_printf("%.*s%s", (int)(path - option), option, escaped);
    char **parameter = find_parameter(&page, option);
    if (!*parameter) {
        g_autofree char *url = address_join(&page, NULL);
        return g_strconcat(url, strchr(url, '?') ? "&" : "?", setting, NULL);
    }
    g_free(*parameter);
    *parameter = g_steal_pointer(&setting);
    return address_join(&page, NULL);
}

static char *resolve(const char *base, const char *link, GError **error) {
    CURLU *parsed = curl_url();
    char *text = NULL;
    if (curl_url_set(parsed, CURLUPART_URL, base, 0) == CURLUE_OK &&
        curl_url_set(parsed, CURLUPART_URL, link, 0) == CURLUE_OK) {
        curl_url_get(parsed, CURLUPART_URL, &text, 0);
    } else {
        error_set(error, ERROR_USAGE, "its link is not an http or https URL");
    }
    char *url = g_strdup(text);
    curl_free(text);
    curl_url_cleanup(parsed);
    return url;
}

static char *follow_link(const struct options_pages *options, const char *url,
                         const struct ending *ending, GError **error) {
    g_autofree char *found = options->next_url
                                 ? read_value(&ending->outcome.out, options->next_url, error)
                                 : ending_header(ending, "Link");
    const char *link = options->next_url ? found : pages_next_link(found);
    return link && *link ? resolve(url, link, error) : NULL;
}

char *pages_find_next(const struct options_pages *options, const struct job *job, const char *url,
                      const struct ending *ending, GError **error) {
    g_autofree char *next =
        options->next_cursor ? follow_cursor(options->next_cursor, job, &ending->outcome.out, error)
                             : follow_link(options, url, ending, error);
    return next ? pages_bookmark(job, next) : NULL;
}
