#include "exec/quota_json.h"

#include "base/duration.h"
#include "exec/header_quotas.h"
#include "exec/reply_json.h"
#include "exec/reset_time.h"
#include "limit/scope.h"

#include <math.h>
#include <string.h>

#define RESOURCES "resources"

enum field {
    FIELD_LIMIT,
    FIELD_REMAINING,
    FIELD_USED,
    FIELD_RESET,
    FIELD_COUNT
};

/* Each field's own name, then what Shopify's GraphQL API calls it. */
static const char *const field_names[FIELD_COUNT][2] = {
    [FIELD_LIMIT] = {"limit", "maximumAvailable"},
    [FIELD_REMAINING] = {"remaining", "currentlyAvailable"},
    [FIELD_USED] = {"used"},
    [FIELD_RESET] = {"reset"},
};

struct search {
    const struct quota_json_options *options;
    json_t *root;
    json_t *place; /* The object that holds the quota. */
};

/* The PATH of "NAME=PATH", if it is about this field. */
static const char *mapped_path(const char *mapping, enum field field) {
    const char *name = field_names[field][0];
    const size_t length = strlen(name);
    return strncmp(mapping, name, length) == 0 && mapping[length] == '=' ? mapping + length + 1
                                                                         : NULL;
}

static bool is_path(const char *text) {
    return *text && *text != '.' && !g_str_has_suffix(text, ".") && !strstr(text, "..");
}

static bool is_mapping(const char *text) {
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        const char *path = mapped_path(text, field);
        if (path) {
            return is_path(path);
        }
    }
    return false;
}

bool quota_json_check(const struct quota_json_options *options, GError **error) {
    if (options->resource && options->path) {
        return error_set(error, ERROR_USAGE, "give --quota-resource or --quota-path, not both");
    }
    if (options->resource && !*options->resource) {
        return error_set(error, ERROR_USAGE, "--quota-resource: give a name, such as search");
    }
    if (options->path && !is_path(options->path)) {
        return error_set(error, ERROR_USAGE,
                         "--quota-path %s: write a dotted path, as in data.quota", options->path);
    }
    for (const char *const *mapping = options->fields; mapping && *mapping; mapping++) {
        if (!is_mapping(*mapping)) {
            return error_set(error, ERROR_USAGE,
                             "--quota-field %s: write limit, remaining, used or reset, then = and "
                             "a dotted path, as in remaining=credits.left",
                             *mapping);
        }
    }
    return true;
}

static bool lacks_resource(json_t *resources, const char *wanted, GError **error) {
    g_autoptr(GString) known = g_string_new(NULL);
    for (void *at = json_object_iter(resources); at && known->len < 200;
         at = json_object_iter_next(resources, at)) {
        char name[ANNOUNCEMENT_NAME_SIZE];
        header_quotas_copy_name(name, json_object_iter_key(at));
        g_string_append_printf(known, "%s%s", known->len > 0 ? ", " : "; it has ", name);
    }
    return error_set(error, ERROR_USAGE, "the reply has no " RESOURCES ".%s%s", wanted, known->str);
}

/* Find the quota's object, and the name by which reply headers would call it. */
static bool locate(struct search *search, const char **resource, GError **error) {
    const struct quota_json_options *options = search->options;
    if (options->path) {
        search->place = reply_json_find(search->root, options->path);
        if (g_str_has_prefix(options->path, RESOURCES ".")) {
            *resource = options->path + strlen(RESOURCES ".");
        }
        return search->place || error_set(error, ERROR_USAGE, "the reply has no %s", options->path);
    }

    json_t *resources = json_object_get(search->root, RESOURCES);
    const char *wanted = options->resource ? options->resource : RESOURCE_DEFAULT;
    search->place = json_object_get(resources, wanted);
    if (search->place) {
        *resource = wanted;
        return true;
    }
    if (options->resource) {
        return lacks_resource(resources, wanted, error);
    }

    static const char *const nests[] = {"rate", "extensions.cost.throttleStatus"};
    search->place = search->root;
    for (size_t i = 0; i < G_N_ELEMENTS(nests) && !json_object_get(search->place, "remaining");
         i++) {
        json_t *nest = reply_json_find(search->root, nests[i]);
        search->place = json_is_object(nest) ? nest : search->place;
    }
    return true;
}

static const char *chosen_path(const struct quota_json_options *options, enum field field) {
    const char *chosen = NULL;
    for (const char *const *mapping = options->fields; mapping && *mapping; mapping++) {
        const char *path = mapped_path(*mapping, field);
        chosen = path ? path : chosen;
    }
    return chosen;
}

/* A field may be absent, unless the user said where it is. */
static bool find_field(json_t **out, const struct search *search, enum field field,
                       GError **error) {
    const char *path = chosen_path(search->options, field);
    if (path) {
        *out = reply_json_find(search->place, path);
        *out = *out ? *out : reply_json_find(search->root, path);
        return *out || error_set(error, ERROR_USAGE, "the reply has no %s", path);
    }
    *out = reply_json_find(search->place, field_names[field][0]);
    if (!*out && field_names[field][1]) {
        *out = reply_json_find(search->place, field_names[field][1]);
    }
    return true;
}

static bool read_amount(amount *out, const struct search *search, enum field field,
                        GError **error) {
    json_t *value = NULL;
    *out = ANNOUNCED_NOTHING;
    if (!find_field(&value, search, field, error)) {
        return false;
    }
    return !value || reply_json_amount(out, value) ||
           error_set(error, ERROR_USAGE, "the reply's \"%s\" is not a number from 0 to a trillion",
                     field_names[field][0]);
}

static bool read_counts(struct announced *quota, const struct search *search, GError **error) {
    if (!read_amount(&quota->limit, search, FIELD_LIMIT, error) ||
        !read_amount(&quota->remaining, search, FIELD_REMAINING, error)) {
        return false;
    }
    if (quota->remaining == ANNOUNCED_NOTHING) {
        amount used = 0;
        if (!read_amount(&used, search, FIELD_USED, error)) {
            return false;
        }
        if (used == ANNOUNCED_NOTHING || quota->limit == ANNOUNCED_NOTHING) {
            return error_set(error, ERROR_USAGE,
                             "the reply has no \"remaining\"; say where it is with "
                             "--quota-resource, --quota-path or --quota-field");
        }
        quota->remaining = MAX(quota->limit - used, 0);
    }
    if (quota->limit == 0) {
        quota->limit = ANNOUNCED_NOTHING;
    }
    return true;
}

static bool read_reset(struct announced *quota, const struct search *search, usec now,
                       GError **error) {
    json_t *value = NULL;
    if (!find_field(&value, search, FIELD_RESET, error)) {
        return false;
    }
    g_autofree char *text = reply_json_text(value);
    struct reset_time reset = {.after = ANNOUNCED_NOTHING, .precision = USEC_SECOND};
    if (value && !(text && reset_time_parse(&reset, text, now))) {
        return error_set(error, ERROR_USAGE,
                         "the reply's \"reset\" is not a time or a wait within ten years");
    }
    quota->reset_after = reset.after;
    quota->precision = reset.precision;
    return true;
}

/* Shopify names no reset, but how much comes back each second. */
static void read_refill(struct announced *quota, const struct search *search) {
    amount per_second = 0;
    if (quota->reset_after == ANNOUNCED_NOTHING && quota->limit >= quota->remaining &&
        reply_json_amount(&per_second, json_object_get(search->place, "restoreRate")) &&
        per_second > 0) {
        const double wait =
            ceil((double)(quota->limit - quota->remaining) * USEC_SECOND / (double)per_second);
        quota->reset_after = (usec)MIN(wait, (double)DURATION_MAX);
        quota->refills = true;
    }
}

bool quota_json_read(struct announcement *out, const struct capture *body,
                     const struct quota_json_options *options, usec now, GError **error) {
    json_auto_t *root = reply_json_load(body, error);
    struct search search = {.options = options, .root = root};
    struct announced quota = {.unit = UNIT_REQUESTS, .window = ANNOUNCED_NOTHING};
    const char *resource = "";
    if (!root || !locate(&search, &resource, error) || !read_counts(&quota, &search, error) ||
        !read_reset(&quota, &search, now, error)) {
        return false;
    }
    read_refill(&quota, &search);
    *out = (struct announcement){.retry_after = ANNOUNCED_NOTHING, .count = 1, .quotas = {quota}};
    header_quotas_copy_name(out->resource, resource);
    return true;
}
