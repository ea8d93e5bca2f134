#include "input/values.h"

#include "job/url.h"

#include <string.h>

#define HASH_DIGITS 16

static char *first_url_in(const char *text) {
    for (const char *at = text; (at = strpbrk(at, "hH")); at++) {
        if (url_has_web_scheme(at)) {
            return g_strndup(at, strcspn(at, " \t\n\"'`;|<>()"));
        }
    }
    return NULL;
}

static char *find_url(const struct values *values) {
    const struct job *job = values->job;
    struct template_value field;
    if (job->url) {
        return g_strdup(job->url);
    }
    if (record_find(values->record, "url", false, values->scratch, &field) && field.length > 0) {
        return g_strdup(field.text);
    }
    for (char **argument = job->argv; argument && *argument; argument++) {
        char *url = first_url_in(*argument);
        if (url) {
            return url;
        }
    }
    return first_url_in(job->cmd ? job->cmd : values->record->text);
}

char *values_host(const struct values *values) {
    if (values->job->origin) {
        return url_origin_host(values->job->origin);
    }
    g_autofree char *url = find_url(values);
    if (!url) {
        return NULL;
    }
    /* The rest of a command's URL may be more shell than URL. */
    url[url_authority_end(url)] = '\0';
    g_autofree char *origin = url_origin(url, NULL);
    return origin ? url_origin_host(origin) : NULL;
}

static char *last_path_part(const struct values *values) {
    g_autofree char *url = find_url(values);
    if (!url) {
        return NULL;
    }
    char *path = url + url_authority_end(url);
    size_t end = strcspn(path, "?#");
    while (end > 0 && path[end - 1] == '/') {
        end--;
    }
    path[end] = '\0';
    const char *part = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    char *decoded = g_uri_unescape_string(part, "/");
    return decoded ? decoded : g_strdup(part);
}

static char *record_number(const struct values *values) {
    return g_strdup_printf("%" G_GINT64_FORMAT, values->number);
}

static char *record_digest(const struct values *values) {
    const struct template_value content = record_content(values->record);
    char *digest = g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)content.text,
                                               content.length);
    digest[HASH_DIGITS] = '\0';
    return digest;
}

static const struct builtin {
    const char *name;
    char *(*compute)(const struct values *values); /* NULL if it needs a URL and has none. */
} builtins[] = {
    {"#", record_number},
    {"host", values_host},
    {"name", last_path_part},
    {"hash", record_digest},
};

static const struct builtin *find_builtin(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(builtins); i++) {
        if (strcmp(name, builtins[i].name) == 0) {
            return &builtins[i];
        }
    }
    return NULL;
}

/* A field with no value must not be made up: {name} is as often a person's as a URL's. */
static bool may_be_builtin(const struct values *values, const char *name) {
    if (*name == '#' || !record_kind_has_fields(values->record->kind)) {
        return true;
    }
    return !record_declares(values->record, name) &&
           !(values->in_body && strcmp(name, "name") == 0);
}

bool values_lookup(void *data, const char *name, bool as_json, struct template_value *out,
                   GError **error) {
    const struct values *values = data;
    /* Spreadsheets like to head a column "#", and {1} reaches that. */
    if (*name != '#' && record_find(values->record, name, as_json, values->scratch, out)) {
        return true;
    }
    const struct builtin *builtin = may_be_builtin(values, name) ? find_builtin(name) : NULL;
    g_autofree char *computed = builtin ? builtin->compute(values) : NULL;
    if (computed) {
        g_string_assign(values->scratch, computed);
        *out = (struct template_value){values->scratch->str, values->scratch->len, false};
        return true;
    }
    if (!record_kind_has_fields(values->record->kind)) {
        return error_set(error, ERROR_USAGE, "{%s} needs a URL, and the line has none", name);
    }
    g_autofree char *present = record_describe_fields(values->record);
    return error_set(error, ERROR_USAGE, "no value for {%s}; %s", name, present);
}

void values_add_need(struct record_needs *needs, char *name) {
    if (record_is_column_number(name)) {
        needs->column = name;
    } else if (*name && *name != '#') {
        g_ptr_array_add(find_builtin(name) ? needs->optional : needs->fields, name);
    }
}
