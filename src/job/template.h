/** Text with {placeholders}: compiled once, and filled with values escaped for where they land. */
#pragma once

#include "base/error.h"

enum template_place {
    TEMPLATE_TEXT,     /**< A key, a number, or an argument after `--`: taken as it is. */
    TEMPLATE_ARGUMENT, /**< One argument, which no value may turn into an option. */
    TEMPLATE_URL,
    TEMPLATE_FORM,
    TEMPLATE_JSON,
    TEMPLATE_HEADER,
    TEMPLATE_PATH, /**< Each value stays within one name of the path. */
};

struct template_value {
    const char *text; /**< Need not end in NUL, and may hold some. */
    size_t length;
    bool is_json; /**< `text` is a JSON value as it was written, rather than plain text. */
};

/**
 * Give the value of a placeholder, good until the next call. `name` is empty for `{}`. With
 * `as_json` it will stand as a whole JSON value, so one that was read as JSON should stay so.
 */
typedef bool template_lookup(void *data, const char *name, bool as_json, struct template_value *out,
                             GError **error);

struct template;

/**
 * `{env.NAME}` is filled in here and now. `spaced_names` makes `{First Name}` a placeholder, which
 * suits tables but not `awk '{print NR}'`. Fails with ERROR_USAGE.
 */
struct template *template_new(const char *text, enum template_place place, bool spaced_names,
                              GError **error);

/**
 * Text that a shell will read after `line`, to which it is added. Values are quoted, and a
 * placeholder is refused where that would not do.
 */
struct template *template_new_shell(const char *text, GString *line, bool spaced_names,
                                    GError **error);
void template_free(struct template *template);

/** The text that every expansion starts with: all of it, if the template is constant. */
const char *template_prefix(const struct template *template);
bool template_is_constant(const struct template *template);

/** Whether `{env.NAME}` was filled in. */
bool template_uses_environment(const struct template *template);

/** Add the name of each placeholder, borrowed, to `names`. `template` may be NULL. */
void template_list_names(const struct template *template, GPtrArray *names);

/** Free the result with g_free. NULL when a value is missing or cannot be made safe. */
char *template_expand(const struct template *template, template_lookup *lookup, void *data,
                      GError **error);

/** An empty array that owns the templates put in it. */
GPtrArray *template_array_new(void);
void template_array_list_names(const GPtrArray *templates, GPtrArray *names);
