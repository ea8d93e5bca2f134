#include "reply.h"

#include <event2/util.h>
#include <stdlib.h>
#include <string.h>

struct reply *reply_new(void) {
    struct reply *reply = g_new0(struct reply, 1);
    reply->status = 200;
    reply->headers = g_string_new(NULL);
    reply->body = g_string_new(NULL);
    reply->pieces = 1;
    return reply;
}

void reply_header(struct reply *reply, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(reply->headers, format, arguments);
    va_end(arguments);
    g_string_append(reply->headers, "\r\n");
}

void reply_json(struct reply *reply, json_t *value) {
    char *text = json_dumps(value, JSON_COMPACT);
    g_string_assign(reply->body, text);
    reply_header(reply, "Content-Type: application/json");
    free(text);
    json_decref(value);
}

static void write_head(struct reply *reply, struct evbuffer *output) {
    if (!strstr(reply->headers->str, "Date:")) {
        /* time() reads a coarser clock, which can still show the second before. */
        const time_t now = usec_unix() / USEC_SECOND;
        struct tm parts;
        char date[32];
        evutil_date_rfc1123(date, sizeof date, gmtime_r(&now, &parts));
        reply_header(reply, "Date: %s", date);
    }
    if (!strstr(reply->headers->str, "Content-Type:")) {
        reply_header(reply, "Content-Type: text/plain");
    }
    if (reply->fault != REPLY_ENDLESS) {
        reply_header(reply, "Content-Length: %zu", reply->body->len);
    }
    evbuffer_add_printf(output, "HTTP/1.1 %d Test\r\n%s\r\n", reply->status, reply->headers->str);
}

bool reply_write_piece(struct reply *reply, struct evbuffer *output) {
    if (reply->fault == REPLY_DROP) {
        return false;
    }
    if (reply->pieces_sent == 0) {
        write_head(reply, output);
    }
    if (reply->head_only) {
        return false;
    }
    const size_t size = reply->fault == REPLY_HALF ? reply->body->len / 2 : reply->body->len;
    const size_t piece = reply->pieces_sent++ % reply->pieces;
    const size_t start = size * piece / reply->pieces;
    evbuffer_add(output, reply->body->str + start, size * (piece + 1) / reply->pieces - start);
    return reply->fault == REPLY_ENDLESS || reply->pieces_sent < reply->pieces;
}

void reply_free(struct reply *reply) {
    if (!reply) {
        return;
    }
    g_string_free(reply->headers, true);
    g_string_free(reply->body, true);
    g_free(reply);
}
