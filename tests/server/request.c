#include "request.h"

#include <string.h>

static void add_header(json_t *headers, char *line) {
    char *colon = strchr(line, ':');
    if (!colon) {
        return;
    }
    g_autofree char *name = g_ascii_strdown(line, colon - line);
    g_autofree char *value = g_utf8_make_valid(g_strstrip(colon + 1), -1);
    const char *earlier = json_string_value(json_object_get(headers, name));
    json_object_set_new(headers, name,
                        earlier ? json_sprintf("%s, %s", earlier, value) : json_string(value));
}

struct request *request_read_head(struct evbuffer *input, usec arrival) {
    const ev_ssize_t length = evbuffer_search(input, "\r\n\r\n", 4, NULL).pos;
    if (length < 0) {
        return NULL;
    }
    g_autofree char *head = g_strndup((char *)evbuffer_pullup(input, length), (size_t)length);
    evbuffer_drain(input, (size_t)length + 4);

    char *rest = head;
    char *line = strsep(&rest, "\n");
    struct request *request = g_new0(struct request, 1);
    request->arrival = arrival;
    request->method = g_strdup(strsep(&line, " "));
    request->target = g_strdup(line ? strsep(&line, " ") : "/");
    const size_t path_length = strcspn(request->target, "?");
    request->path = g_strndup(request->target, path_length);
    request->query = request->target + path_length + (request->target[path_length] == '?');
    request->headers = json_object();
    request->body = g_string_new(NULL);
    while (rest) {
        add_header(request->headers, strsep(&rest, "\n"));
    }
    const char *host = request_header(request, "host");
    request->host = g_ascii_strdown(host, (gssize)strcspn(host, ":"));
    return request;
}

bool request_read_body(struct request *request, struct evbuffer *input) {
    const size_t size = g_ascii_strtoull(request_header(request, "content-length"), NULL, 10);
    if (evbuffer_get_length(input) < size) {
        return false;
    }
    evbuffer_remove(input, g_string_set_size(request->body, size)->str, size);
    return true;
}

const char *request_header(const struct request *request, const char *name) {
    const char *value = json_string_value(json_object_get(request->headers, name));
    return value ? value : "";
}

int64_t request_number(const struct request *request, const char *name, int64_t fallback) {
    g_autoptr(GHashTable) query = g_uri_parse_params(request->query, -1, "&", 0, NULL);
    const char *value = query ? g_hash_table_lookup(query, name) : NULL;
    return value ? g_ascii_strtoll(value, NULL, 10) : fallback;
}

json_t *request_to_json(const struct request *request) {
    g_autofree char *body = g_utf8_make_valid(request->body->str, (gssize)request->body->len);
    return json_pack("{sf ss ss ss sO ss}", "ms", (double)request->arrival / USEC_MS, "method",
                     request->method, "target", request->target, "path", request->path, "headers",
                     request->headers, "body", body);
}

void request_free(struct request *request) {
    if (!request) {
        return;
    }
    g_free(request->method);
    g_free(request->target);
    g_free(request->path);
    g_free(request->host);
    json_decref(request->headers);
    g_string_free(request->body, true);
    g_free(request);
}
