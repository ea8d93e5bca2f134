#include "output/report/causes.h"

#include <string.h>

/* In characters. */
#define TEXT_MAX 200

static void free_cause(void *data) {
    struct cause *cause = data;
    for (size_t i = 0; i < CAUSE_EXAMPLES; i++) {
        g_free(cause->examples[i].job);
        g_free(cause->examples[i].message);
    }
    g_free(cause->kind);
    g_free(cause->name);
    g_free(cause);
}

GPtrArray *causes_new(void) {
    return g_ptr_array_new_with_free_func(free_cause);
}

static char *shortened(const char *text) {
    if (g_utf8_strlen(text, -1) <= TEXT_MAX) {
        return g_strdup(text);
    }
    g_autofree char *start = g_utf8_substring(text, 0, TEXT_MAX);
    return g_strconcat(start, "…", NULL);
}

static char *text_of(const json_t *object, const char *name) {
    const char *text = json_string_value(json_object_get(object, name));
    return shortened(text ? text : "");
}

/* What differs from job to job, such as a body, a line or a time, comes late in a message. */
static char *name_of(const json_t *event) {
    const json_t *error = json_object_get(event, "error");
    const double http_status = json_number_value(json_object_get(event, "http_status"));
    const double exit_code = json_number_value(json_object_get(event, "exit_code"));
    if (http_status >= 400) {
        return g_strdup_printf("HTTP %g", http_status);
    }
    if (exit_code != 0) {
        return g_strdup_printf("exit status %g", exit_code);
    }
    char *message = error ? text_of(error, "message") : g_strdup("the run stopped first");
    static const char *const ends[] = {": ", " after "};
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        char *end = strstr(message, ends[i]);
        if (end) {
            *end = '\0';
        }
    }
    return message;
}

static char *job_of(const json_t *event) {
    g_autoptr(GString) label = g_string_new(NULL);
    g_string_printf(label, "#%.15g", json_number_value(json_object_get(event, "seq")));
    const json_t *target = json_object_get(event, json_object_get(event, "cmd") ? "cmd" : "url");
    const size_t words = json_is_array(target) ? json_array_size(target) : 1;
    for (size_t i = 0; i < words; i++) {
        const json_t *word = json_is_array(target) ? json_array_get(target, i) : target;
        if (json_is_string(word)) {
            g_string_append_printf(label, " %s", json_string_value(word));
        }
    }
    return shortened(label->str);
}

static guint find(const GPtrArray *causes, const char *kind, const char *name) {
    guint place = 0;
    for (; place < causes->len; place++) {
        const struct cause *cause = causes->pdata[place];
        if (strcmp(cause->kind, kind) == 0 && strcmp(cause->name, name) == 0) {
            break;
        }
    }
    return place;
}

static guint place_of(GPtrArray *causes, const char *kind, const char *name) {
    if (find(causes, kind, name) == causes->len && causes->len >= CAUSES_MAX) {
        kind = "";
        name = "other causes";
    }
    const guint place = find(causes, kind, name);
    if (place == causes->len) {
        struct cause *cause = g_new(struct cause, 1);
        *cause = (struct cause){.kind = g_strdup(kind), .name = g_strdup(name)};
        g_ptr_array_add(causes, cause);
    }
    return place;
}

void causes_add(GPtrArray *causes, const json_t *event) {
    const json_t *error = json_object_get(event, "error");
    g_autofree char *kind = error ? text_of(error, "class") : text_of(event, "status");
    g_autofree char *name = name_of(event);
    guint place = place_of(causes, kind, name);
    struct cause *cause = causes->pdata[place];
    if (cause->jobs < CAUSE_EXAMPLES) {
        cause->examples[cause->jobs] = (struct example){job_of(event), text_of(error, "message")};
    }
    cause->jobs++;
    for (; place > 0 && ((struct cause *)causes->pdata[place - 1])->jobs < cause->jobs; place--) {
        causes->pdata[place] = causes->pdata[place - 1];
    }
    causes->pdata[place] = cause;
}
