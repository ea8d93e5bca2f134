#include "script.h"

#include <string.h>

static void read_file(GString *body, const char *name) {
    g_autofree char *local_name = g_path_get_basename(name);
    g_autofree char *contents = NULL;
    size_t size = 0;
    g_file_get_contents(local_name, &contents, &size, NULL);
    g_string_append_len(g_string_truncate(body, 0), contents, (gssize)size);
}

static void repeat(GString *body, int64_t times) {
    const gssize size = (gssize)body->len;
    for (int64_t i = 1; i < times; i++) {
        g_string_append_len(body, body->str, size);
    }
}

static void obey(const char *name, const char *value, const struct request *request,
                 struct reply *reply) {
    const int64_t number = g_ascii_strtoll(value, NULL, 10);
    if (g_str_equal(name, "status")) {
        reply->status = (int)number;
    } else if (g_str_equal(name, "header")) {
        reply_header(reply, "%s", value);
    } else if (g_str_equal(name, "body")) {
        g_string_assign(reply->body, value);
    } else if (g_str_equal(name, "file")) {
        read_file(reply->body, value);
    } else if (g_str_equal(name, "echo")) {
        reply_json(reply, request_to_json(request));
    } else if (g_str_equal(name, "repeat")) {
        repeat(reply->body, number);
    } else if (g_str_equal(name, "delay")) {
        reply->delay = number * USEC_MS;
    } else if (g_str_equal(name, "pieces")) {
        reply->pieces = (size_t)MAX(number, 1);
    } else if (g_str_equal(name, "gap")) {
        reply->gap = number * USEC_MS;
    } else if (g_str_equal(name, "half")) {
        reply->fault = REPLY_HALF;
    } else if (g_str_equal(name, "drop")) {
        reply->fault = REPLY_DROP;
    } else if (g_str_equal(name, "endless")) {
        reply->fault = REPLY_ENDLESS;
    }
}

/* The first word of the step that the request after `earlier` others takes. */
static char **find_step(char **words, int64_t earlier) {
    char **step = words;
    int64_t times = 1;
    for (; *words; words++) {
        if (g_str_has_prefix(*words, "times=")) {
            times = g_ascii_strtoll(*words + strlen("times="), NULL, 10);
        } else if (g_str_equal(*words, "then")) {
            if (earlier < times) {
                break;
            }
            earlier -= times;
            times = 1;
            step = words + 1;
        }
    }
    return step;
}

void script_run(GHashTable *visits, const struct request *request, struct reply *reply) {
    if (!*request->query) {
        return;
    }
    const int earlier = GPOINTER_TO_INT(g_hash_table_lookup(visits, request->target));
    g_hash_table_insert(visits, g_strdup(request->target), GINT_TO_POINTER(earlier + 1));

    g_auto(GStrv) words = g_strsplit(request->query, "&", -1);
    for (char **word = find_step(words, earlier); *word && !g_str_equal(*word, "then"); word++) {
        char *encoded = g_strdelimit(*word, "+", ' ');
        const char *name = strsep(&encoded, "=");
        g_autofree char *value = g_uri_unescape_string(encoded, NULL);
        obey(name, value ? value : "", request, reply);
    }
}
