#include "output/report/reading.h"

#include <math.h>

/* As a time, some day in the year 5138. No number of an event is sensibly larger. */
#define NUMBER_MAX 1e14

#define OF(kind) (1U << EVENTS_##kind)
#define OF_RESULTS (OF(COMPLETED) | OF(FAILED) | OF(EXPIRED))
#define OF_JOBS (OF(QUEUED) | OF(STARTED) | OF(REQUEUED) | OF_RESULTS)
#define OF_ALL (~0U)

struct type {
    bool (*fits)(const json_t *value);
    const char *name;
};

static bool is_number(const json_t *value) {
    return json_is_number(value) && fabs(json_number_value(value)) <= NUMBER_MAX;
}

static bool is_amount(const json_t *value) {
    return is_number(value) && json_number_value(value) >= 0;
}

/* The dates of our time, given in seconds, would all fall in the spring of 1970. */
static bool is_time(const json_t *value) {
    return is_amount(value) && (json_number_value(value) < 1e9 || json_number_value(value) > 1e10);
}

static bool is_text(const json_t *value) {
    return json_is_string(value);
}

static bool is_truth(const json_t *value) {
    return json_is_boolean(value);
}

static bool is_object(const json_t *value) {
    return json_is_object(value);
}

static const struct type number = {is_number, "a number"};
static const struct type quantity = {is_amount, "a number from 0 to 1e14"};
static const struct type unix_time = {is_time, "a Unix time in milliseconds"};
static const struct type text = {is_text, "text"};
static const struct type truth = {is_truth, "true or false"};
static const struct type object = {is_object, "an object"};

static const struct field {
    const char *name;
    const struct type *type;
    unsigned needed_by;      /* Kinds of event. */
    const char *needed_with; /* Another field. */
} event_fields[] = {
    {"time_ms", &unix_time, OF_ALL, NULL},
    {"queued", &quantity, OF_ALL, NULL},
    {"seq", &quantity, OF_JOBS, NULL},
    {"status", &text, OF_RESULTS, NULL},
    {"key", &text, 0, NULL},
    {"cost", &quantity, 0, NULL},
    {"duration_ms", &quantity, OF(COMPLETED) | OF(REQUEUED), NULL},
    {"http_status", &quantity, 0, NULL},
    {"exit_code", &quantity, 0, NULL},
    {"error", &object, 0, NULL},
    {"reason", &text, OF(LIMITED), NULL},
    {"wait_ms", &quantity, OF(LIMITED), NULL},
    {"unit", &text, 0, NULL},
    {"remaining", &number, 0, "reset_ms"},
    {"limit", &quantity, 0, "period_ms"},
    {"period_ms", &quantity, 0, "algorithm"},
    {"algorithm", &text, 0, "period_ms"},
    {"per_key", &truth, 0, "period_ms"},
    {0},
};

static const struct field error_fields[] = {
    {"class", &text, OF_ALL, NULL},
    {"message", &text, 0, NULL},
    {0},
};

static bool check_fields(const json_t *parent, const char *prefix, const struct field *fields,
                         enum events_kind kind, GError **error) {
    for (const struct field *field = fields; field->name; field++) {
        const json_t *value = json_object_get(parent, field->name);
        if (value && !field->type->fits(value)) {
            return error_set(error, ERROR_USAGE, "%s%s should be %s%s", prefix, field->name,
                             field->type->name, json_is_string(value) ? ", not text" : "");
        }
        if (!value && (field->needed_by & 1U << kind ||
                       (field->needed_with && json_object_get(parent, field->needed_with)))) {
            return error_set(error, ERROR_USAGE, "%s%s is missing", prefix, field->name);
        }
    }
    return true;
}

/* Tools that pass events through a table give each one every field. */
static void drop_nulls(json_t *event) {
    const char *name = NULL;
    json_t *value = NULL;
    void *next = NULL;
    json_object_foreach_safe(event, next, name, value) {
        if (json_is_null(value)) {
            json_object_del(event, name);
        }
    }
}

static bool check_event(enum events_kind *kind, json_t *event, GError **error) {
    if (!json_is_object(event)) {
        return error_set(error, ERROR_USAGE, "not a JSON object");
    }
    drop_nulls(event);
    const char *name = json_string_value(json_object_get(event, "event"));
    *kind = name ? events_kind_named(name) : EVENTS_KIND_COUNT;
    if (*kind == EVENTS_KIND_COUNT) {
        return error_set(error, ERROR_USAGE, "event is %s",
                         json_object_get(event, "event") ? "none that ratelim writes" : "missing");
    }
    const json_t *failure = json_object_get(event, "error");
    return check_fields(event, "", event_fields, *kind, error) &&
           (!failure || check_fields(failure, "error.", error_fields, *kind, error));
}

static json_t *load(const char *line, size_t size, json_error_t *problem) {
    return json_loadb(line, size, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, problem);
}

bool reading_is_json(const char *line, size_t size) {
    json_auto_t *value = load(line, size, NULL);
    return value != NULL;
}

json_t *reading_parse(enum events_kind *kind, const char *line, size_t size, GError **error) {
    json_error_t problem;
    json_auto_t *event = load(line, size, &problem);
    if (!event) {
        const bool is_undecodable = json_error_code(&problem) == json_error_invalid_utf8;
        error_set(error, ERROR_USAGE, "not %s (column %d)", is_undecodable ? "UTF-8" : "JSON",
                  problem.column);
        return NULL;
    }
    return check_event(kind, event, error) ? json_incref(event) : NULL;
}
