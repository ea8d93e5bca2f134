#include "input/request_parts.h"

#include "base/redact.h"
#include "input/header_line.h"
#include "input/reader.h"

#include <poll.h>
#include <string.h>

#define JSON_TYPE "Content-Type: application/json"

/* All the lines of a file, each followed by `ending`. This one may wait, as for <(command). */
static char *read_lines(const char *path, const char *ending, GError **error) {
    if (strcmp(path, "-") == 0) {
        error_set(error, ERROR_USAGE, "stdin is for the list; name a file");
        return NULL;
    }
    struct reader *reader = reader_open(path, NULL, false, error);
    g_autoptr(GString) text = g_string_new(NULL);
    enum read_status status = reader ? READ_OK : READ_ERROR;
    while (status == READ_OK || status == READ_WAIT) {
        status = reader_line(reader, text, error);
        if (status == READ_OK) {
            g_string_append(text, ending);
        } else if (status == READ_WAIT) {
            poll(&(struct pollfd){.fd = reader_fd(reader), .events = POLLIN}, 1, -1);
        }
    }
    reader_close(reader);
    if (status == READ_TOO_LONG) {
        error_set(error, ERROR_USAGE, READER_TOO_LONG);
    } else if (status == READ_END && strlen(text->str) < text->len) {
        error_set(error, ERROR_USAGE, "this is not text, as it holds NUL bytes");
    } else if (status == READ_END) {
        return g_string_free(g_steal_pointer(&text), false);
    }
    return NULL;
}

/* The text of an option, or of the file that it names with @. */
static char *resolve(struct request_parts *parts, const char *argument, const char *line_ending,
                     GError **error) {
    if (*argument != '@') {
        return g_strdup(argument);
    }
    parts->body_file = argument + 1;
    char *text = read_lines(argument + 1, line_ending, error);
    if (!text) {
        g_prefix_error(error, "%s: ", argument + 1);
    }
    return text;
}

static bool add_header(struct request_parts *parts, const char *line, GError **error) {
    struct template *template = template_new(line, TEMPLATE_HEADER, true, error);
    if (!template ||
        !header_line_check(template_is_constant(template) ? template_prefix(template) : line,
                           error)) {
        template_free(template);
        return false;
    }
    if (template_is_constant(template)) {
        g_ptr_array_add(parts->common_headers, g_strdup(template_prefix(template)));
        template_free(template);
        return true;
    }
    g_autofree char *name = g_strndup(line, header_line_token_length(line));
    g_ptr_array_add(redact_is_secret_name(name) ? parts->credentials : parts->headers, template);
    return true;
}

/* As in curl, the line ends of a file are dropped from a form and kept in JSON. */
static bool set_body(struct request_parts *parts, const char *argument, GError **error) {
    g_autofree char *text = resolve(parts, argument, parts->body_is_json ? "\n" : "", error);
    if (text) {
        parts->body =
            template_new(text, parts->body_is_json ? TEMPLATE_JSON : TEMPLATE_FORM, true, error);
    }
    if (parts->body && template_is_constant(parts->body)) {
        const char *constant = template_prefix(parts->body);
        parts->constant_body = g_bytes_new(constant, strlen(constant));
    }
    return parts->body != NULL;
}

static bool configure(struct request_parts *parts, const struct input_options *options,
                      GError **error) {
    for (const char *const *header = options->headers; header && *header; header++) {
        if (!add_header(parts, *header, error)) {
            g_prefix_error(error, "-H: ");
            return false;
        }
    }
    g_ptr_array_add(parts->common_headers, NULL);

    const char *body = parts->body_is_json ? options->data_json : options->data;
    if (body && !set_body(parts, body, error)) {
        g_prefix_error(error, "%s: ", parts->body_is_json ? "--data-json" : "--data");
        return false;
    }
    return true;
}

struct request_parts *request_parts_new(const struct input_options *options, GError **error) {
    struct request_parts *parts = g_new(struct request_parts, 1);
    *parts = (struct request_parts){
        .common_headers = g_ptr_array_new_with_free_func(g_free),
        .headers = template_array_new(),
        .credentials = template_array_new(),
        .body_is_json = options->data_json != NULL,
    };
    if (!configure(parts, options, error)) {
        request_parts_free(parts);
        return NULL;
    }
    return parts;
}

void request_parts_free(struct request_parts *parts) {
    if (!parts) {
        return;
    }
    g_ptr_array_unref(parts->common_headers);
    g_ptr_array_unref(parts->headers);
    g_ptr_array_unref(parts->credentials);
    template_free(parts->body);
    g_bytes_unref(parts->constant_body);
    g_free(parts);
}

void request_parts_list_names(const struct request_parts *parts, GPtrArray *names) {
    template_array_list_names(parts->headers, names);
    template_array_list_names(parts->credentials, names);
    template_list_names(parts->body, names);
}

/* Takes `line`. */
static void append_line(char ***lines, char *line) {
    const guint count = *lines ? g_strv_length(*lines) : 0;
    *lines = g_renew(char *, *lines, count + 2);
    (*lines)[count] = line;
    (*lines)[count + 1] = NULL;
}

/* Each that is not among the job's `own`. */
static bool expand_headers(char ***lines, const GPtrArray *templates, const char *const *own,
                           struct values *values, GError **error) {
    for (size_t i = 0; i < templates->len; i++) {
        if (header_line_is_among(template_prefix(templates->pdata[i]), own)) {
            continue;
        }
        char *line = template_expand(templates->pdata[i], values_lookup, values, error);
        if (!line) {
            return false;
        }
        append_line(lines, line);
    }
    return true;
}

static GBytes *expand_body(const struct request_parts *parts, const struct values *values,
                           GError **error) {
    if (parts->constant_body) {
        return g_bytes_ref(parts->constant_body);
    }
    struct values body_values = *values;
    body_values.in_body = true;
    char *body = template_expand(parts->body, values_lookup, &body_values, error);
    return body ? g_bytes_new_take(body, strlen(body)) : NULL;
}

bool request_parts_apply(const struct request_parts *parts, struct job *job, bool json_body,
                         struct values *values, GError **error) {
    g_auto(GStrv) own_copy = g_strdupv(job->headers);
    const char *const *own = (const char *const *)own_copy;
    if (!expand_headers(&job->credentials, parts->credentials, own, values, error) ||
        !expand_headers(&job->headers, parts->headers, own, values, error)) {
        return false;
    }
    if (parts->body && !job->body) {
        json_body = parts->body_is_json;
        job->body = expand_body(parts, values, error);
        if (!job->body) {
            return false;
        }
    }
    if (json_body && !header_line_is_among(JSON_TYPE, (const char *const *)job->headers) &&
        !header_line_is_among(JSON_TYPE, (const char *const *)parts->common_headers->pdata)) {
        append_line(&job->headers, g_strdup(JSON_TYPE));
    }
    return true;
}
