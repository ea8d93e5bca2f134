#include "input/job_fields.h"

#include "base/duration.h"
#include "input/excerpt.h"
#include "input/header_line.h"
#include "job/template_escape.h"

#include <math.h>
#include <string.h>

/* `value` ends in NUL. It `is_json` when it is anything but a string. */
typedef bool field_reader(struct job *job, const struct template_value *value, GError **error);

static bool check_no_nul(const char *text, size_t length, GError **error) {
    return strlen(text) == length || error_set(error, ERROR_USAGE, "holds a NUL character");
}

static bool copy_string(char **out, const struct template_value *value, GError **error) {
    if (value->is_json) {
        return error_set(error, ERROR_USAGE, "must be a string");
    }
    *out = g_strdup(value->text);
    return true;
}

/* A table's cell can hold JSON too. */
static bool parse_container(struct json_span *out, const struct template_value *value,
                            char bracket) {
    *out = (struct json_span){value->text, value->length};
    return *value->text == bracket &&
           (value->is_json || json_span_parse(out, value->text, value->length, NULL));
}

/* The text of a string, number or truth value. Free it with g_free. */
static char *scalar_text(struct json_span span, GError **error) {
    if (strchr("{[n", *span.text)) {
        error_set(error, ERROR_USAGE, "may hold only strings and numbers");
        return NULL;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    json_span_text(span, text);
    return check_no_nul(text->str, text->len, error) ? g_strdup(text->str) : NULL;
}

/* The items of an array, or the members of an object as "name: value". */
static char **list_items(struct json_span container, GError **error) {
    g_autoptr(GStrvBuilder) items = g_strv_builder_new();
    for (struct json_span_member member = {0}; json_span_next(container, &member);) {
        g_autofree char *value = scalar_text(member.value, error);
        g_autofree char *name = value && member.key.text ? scalar_text(member.key, error) : NULL;
        if (!value || (member.key.text && !name)) {
            return NULL;
        }
        g_autofree char *pair = name ? g_strconcat(name, ": ", value, NULL) : NULL;
        g_strv_builder_add(items, pair ? pair : value);
    }
    return g_strv_builder_end(items);
}

static bool read_url(struct job *job, const struct template_value *value, GError **error) {
    job->kind = JOB_URL;
    return copy_string(&job->url, value, error) && g_strstrip(job->url);
}

static bool read_cmd(struct job *job, const struct template_value *value, GError **error) {
    struct json_span array;
    if (!parse_container(&array, value, '[')) {
        job->kind = JOB_SHELL;
        return copy_string(&job->cmd, value, error);
    }
    job->kind = JOB_ARGV;
    job->argv = list_items(array, error);
    return job->argv &&
           ((job->argv[0] && *job->argv[0]) || error_set(error, ERROR_USAGE, "names no program"));
}

static bool read_method(struct job *job, const struct template_value *value, GError **error) {
    job->method = g_strstrip(g_ascii_strup(value->text, -1));
    const size_t length = header_line_token_length(job->method);
    return (!value->is_json && length > 0 && !job->method[length]) ||
           error_set(error, ERROR_USAGE, "%s is not a method, such as POST",
                     excerpt_of(value->text).text);
}

static bool read_headers(struct job *job, const struct template_value *value, GError **error) {
    struct json_span container;
    if (parse_container(&container, value, '{') || parse_container(&container, value, '[')) {
        job->headers = list_items(container, error);
    } else {
        job->headers = g_new0(char *, 2);
        job->headers[0] = g_strdup(value->text);
    }
    for (char **line = job->headers; line && *line; line++) {
        if (!header_line_check(*line, error)) {
            return false;
        }
    }
    return job->headers != NULL;
}

bool job_fields_parse_priority(double *out, const char *text, GError **error) {
    char *end = NULL;
    *out = g_ascii_strtod(text, &end);
    return (end > text && !*end && isfinite(*out)) ||
           error_set(error, ERROR_USAGE, "%s is not a number", excerpt_of(text).text);
}

static bool read_priority(struct job *job, const struct template_value *value, GError **error) {
    return job_fields_parse_priority(&job->priority, value->text, error);
}

static bool read_cost(struct job *job, const struct template_value *value, GError **error) {
    struct json_span units;
    if (!parse_container(&units, value, '{')) {
        return cost_parse_amount(&job->cost.requests, value->text, error);
    }
    for (struct json_span_member member = {0}; json_span_next(units, &member);) {
        g_autofree char *name = scalar_text(member.key, error);
        g_autofree char *number = name ? scalar_text(member.value, error) : NULL;
        GQuark unit = 0;
        amount quantity = 0;
        if (!number || !cost_parse_unit(&unit, name, error) ||
            !cost_parse_amount(&quantity, number, error) ||
            !cost_set(&job->cost, unit, quantity, error)) {
            return false;
        }
    }
    return true;
}

static bool read_deadline(struct job *job, const struct template_value *value, GError **error) {
    usec left = 0;
    if (duration_parse(&left, value->text, NULL)) {
        job->deadline = job->read_at + left;
        return true;
    }
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(value->text, NULL);
    if (!time) {
        return error_set(error, ERROR_USAGE,
                         "%s is neither a duration, such as 30s, nor a time with its zone, such as "
                         "2030-01-31T12:00:00Z",
                         excerpt_of(value->text).text);
    }
    const usec unix_time =
        g_date_time_to_unix(time) * USEC_SECOND + g_date_time_get_microsecond(time);
    job->deadline = usec_now() + (unix_time - usec_unix());
    return true;
}

static bool read_timeout(struct job *job, const struct template_value *value, GError **error) {
    return duration_parse(&job->timeout, value->text, error);
}

static bool read_idempotent(struct job *job, const struct template_value *value, GError **error) {
    g_autofree char *word = g_ascii_strdown(value->text, -1);
    const bool yes = g_strv_contains((const char *[]){"true", "yes", "1", NULL}, word);
    const bool no = g_strv_contains((const char *[]){"false", "no", "0", NULL}, word);
    job->repeat = yes ? JOB_REPEAT_SAFE : JOB_REPEAT_UNSAFE;
    return yes || no ||
           error_set(error, ERROR_USAGE, "%s is neither true nor false", excerpt_of(word).text);
}

enum stage {
    TARGET,
    TERMS,
    APART, /* These may be empty or hold a NUL, so they have code of their own. */
};

static const struct field {
    const char *name;
    enum stage stage;
    bool may_be_number;
    field_reader *read;
} fields[] = {
    {"url", TARGET, false, read_url},
    {"cmd", TARGET, false, read_cmd},
    {"method", TARGET, false, read_method},
    {"headers", TARGET, false, read_headers},
    {"priority", TERMS, true, read_priority},
    {"cost", TERMS, true, read_cost},
    {"deadline", TERMS, true, read_deadline},
    {"timeout", TERMS, true, read_timeout},
    {"idempotent", TERMS, false, read_idempotent},
    {"id", APART, false, NULL},
    {"meta", APART, false, NULL},
    {"body", APART, false, NULL},
};

const char *job_fields_name(size_t index) {
    return index < G_N_ELEMENTS(fields) ? fields[index].name : NULL;
}

static bool read_field(struct job *job, const struct field *field, const struct record *record,
                       struct template_value value, GError **error) {
    if (!check_no_nul(value.text, value.length, error)) {
        return false;
    }
    if (!field->may_be_number || strchr("{[", *value.text)) {
        return field->read(job, &value, error);
    }
    g_autofree char *number = g_strdup(value.text);
    return record_respell_number(record, number, error) &&
           field->read(job, &(struct template_value){number, strlen(number), value.is_json}, error);
}

static bool read_stage(struct job *job, const struct record *record, enum stage stage,
                       GString *scratch, GError **error) {
    for (const struct field *field = fields; field < fields + G_N_ELEMENTS(fields); field++) {
        struct template_value value;
        if (field->stage == stage && record_find(record, field->name, false, scratch, &value) &&
            value.length > 0 && !read_field(job, field, record, value, error)) {
            g_prefix_error(error, "%s: ", field->name);
            return false;
        }
    }
    return true;
}

/* The field as JSON text, in which a cell is a string. NULL if it is absent. */
static char *copy_as_json(const struct record *record, const char *name, GString *scratch) {
    struct template_value value;
    if (!record_find(record, name, true, scratch, &value) || value.length == 0) {
        return NULL;
    }
    if (value.is_json) {
        return strcmp(value.text, "null") == 0 ? NULL : g_strdup(value.text);
    }
    /* A cell never lies in `scratch`. */
    template_escape_json_string(g_string_truncate(scratch, 0), &value);
    return g_strdup(scratch->str);
}

void job_fields_read_id(struct job *job, const struct record *record, GString *scratch) {
    job->id = copy_as_json(record, "id", scratch);
}

bool job_fields_read_target(struct job *job, const struct record *record, GString *scratch,
                            bool *json_body, GError **error) {
    job->meta = copy_as_json(record, "meta", scratch);
    struct template_value body;
    if (record_find(record, "body", false, scratch, &body) &&
        (body.length > 0 || record->kind == RECORD_OBJECT)) {
        job->body = g_bytes_new(body.text, body.length);
        *json_body = body.is_json;
    }
    if (!read_stage(job, record, TARGET, scratch, error)) {
        return false;
    }
    const bool has_cmd = job->cmd || job->argv;
    if (job->url && has_cmd) {
        return error_set(error, ERROR_USAGE, "a job has either url or cmd, not both");
    }
    if (!job->url && !has_cmd) {
        g_autofree char *present = record_describe_fields(record);
        return error_set(error, ERROR_USAGE,
                         "no url or cmd is given; %s (to use it as data, add --url TEMPLATE or -- "
                         "COMMAND)",
                         present);
    }
    return true;
}

bool job_fields_read_terms(struct job *job, const struct record *record, GString *scratch,
                           GError **error) {
    return read_stage(job, record, TERMS, scratch, error);
}
