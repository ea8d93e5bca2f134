#include "exec/curl/shim/heads.h"

#include <string.h>

struct heads heads_new(bool may_tunnel, heads_line_fn *on_line, heads_head_fn *on_head,
                       void *data) {
    return (struct heads){.may_tunnel = may_tunnel,
                          .head = g_string_new(NULL),
                          .on_line = on_line,
                          .on_head = on_head,
                          .data = data};
}

void heads_clear(struct heads *heads) {
    g_string_free(heads->head, true);
}

char *heads_value(const GString *head, const char *name) {
    g_autofree char *label = g_strconcat("\n", name, ":", NULL);
    const char *value = strcasestr(head->str, label);
    if (!value) {
        return NULL;
    }
    value += strlen(label);
    return g_strstrip(g_strndup(value, strcspn(value, "\r\n")));
}

/* A proxy's yes to CONNECT has no body, and may not describe one. */
static bool opens_tunnel(const char *head, int status) {
    return status == 200 && g_str_has_prefix(head, "HTTP/1") &&
           (strcasestr(head, " 200 Connection established") ||
            !(strcasestr(head, "\nContent-") || strcasestr(head, "\nTransfer-Encoding:")));
}

static void end_head(struct heads *heads) {
    const char *head = heads->head->str;
    const int status = (int)g_ascii_strtoll(head + strcspn(head, " "), NULL, 10);
    if (status >= 200 && !(heads->may_tunnel && opens_tunnel(head, status))) {
        heads->status = status;
        heads->on_head(heads->data, heads->head,
                       status / 100 != 3 && status != 401 && status != 407);
    }
}

static void end_line(struct heads *heads) {
    GString *head = heads->head;
    const char *line = head->str + heads->line_start;
    heads->size += head->len - heads->line_start;
    heads->on_line(heads->data, line, head->len - heads->line_start);
    const bool is_trailer = !g_str_has_prefix(head->str, "HTTP/");
    const bool is_blank = *line == '\r' || *line == '\n';
    if (is_blank && !is_trailer) {
        end_head(heads);
    }
    if (is_blank || is_trailer) {
        g_string_truncate(head, 0);
    }
    heads->line_start = head->len;
}

void heads_feed(struct heads *heads, const char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        g_string_append_c(heads->head, bytes[i]);
        if (bytes[i] == '\n') {
            end_line(heads);
        }
    }
}
