#include "input/terms.h"

#include "input/job_fields.h"

#include <string.h>

struct terms {
    struct template *key;
    bool per_host;
    struct template *priority;
    GPtrArray *costs;
    GArray *units; /* Of each of `costs`. */
    usec deadline;
    struct template *save;
};

static bool blame(const char *option, GError **error) {
    g_prefix_error(error, "%s: ", option);
    return false;
}

/* A constant is spelled as on the command line, and is tried with no `values` at all. */
static char *expand_number(const struct template *template, struct values *values, GError **error) {
    g_autofree char *text = template_expand(template, values_lookup, values, error);
    const bool good = text && (!values || template_is_constant(template) ||
                               record_respell_number(values->record, text, error));
    return good ? g_steal_pointer(&text) : NULL;
}

/* An empty cell leaves the default. */
static bool apply_priority(const struct terms *terms, struct job *job, struct values *values,
                           GError **error) {
    g_autofree char *text = expand_number(terms->priority, values, error);
    return (text && (!*text || job_fields_parse_priority(&job->priority, text, error))) ||
           blame("--priority", error);
}

static bool apply_cost(const struct terms *terms, size_t index, struct job *job,
                       struct values *values, GError **error) {
    g_autofree char *text = expand_number(terms->costs->pdata[index], values, error);
    amount quantity = 0;
    return (text && cost_parse_amount(&quantity, text, error) &&
            cost_set(&job->cost, g_array_index(terms->units, GQuark, index), quantity, error)) ||
           blame("--cost", error);
}

/* `trial` is a job to try the option on, so that a bad constant stops the run at the start. */
static bool add_cost(struct terms *terms, const char *text, struct job *trial, GError **error) {
    GQuark unit = UNIT_REQUESTS;
    const size_t unit_length = strcspn(text, "={");
    if (text[unit_length] == '=') {
        g_autofree char *name = g_strndup(text, unit_length);
        if (!cost_parse_unit(&unit, name, error) || !cost_set(&trial->cost, unit, 0, error)) {
            return blame("--cost", error);
        }
        text += unit_length + 1;
    }
    struct template *template = template_new(text, TEMPLATE_TEXT, true, error);
    if (!template) {
        return blame("--cost", error);
    }
    g_ptr_array_add(terms->costs, template);
    g_array_append_val(terms->units, unit);
    return !template_is_constant(template) ||
           apply_cost(terms, terms->costs->len - 1, trial, NULL, error);
}

static bool compile_save(struct terms *terms, const char *text, GError **error) {
    if (g_str_has_suffix(text, "/") || g_file_test(text, G_FILE_TEST_IS_DIR)) {
        return error_set(error, ERROR_USAGE,
                         "%s is a folder; add a file name, such as {name} or {hash}", text);
    }
    terms->save = template_new(text, TEMPLATE_PATH, true, error);
    return terms->save != NULL;
}

static bool configure(struct terms *terms, const struct input_options *options, GError **error) {
    struct job trial = JOB_DEFAULTS;
    for (const char *const *cost = options->costs; cost && *cost; cost++) {
        if (!add_cost(terms, *cost, &trial, error)) {
            return false;
        }
    }
    if (options->key) {
        terms->key = template_new(options->key, TEMPLATE_TEXT, true, error);
        if (!terms->key) {
            return blame("--key", error);
        }
    }
    if (options->save && !compile_save(terms, options->save, error)) {
        return blame("--save", error);
    }
    if (!options->priority) {
        return true;
    }
    terms->priority = template_new(options->priority, TEMPLATE_TEXT, true, error);
    if (!terms->priority) {
        return blame("--priority", error);
    }
    return !template_is_constant(terms->priority) || apply_priority(terms, &trial, NULL, error);
}

struct terms *terms_new(const struct input_options *options, GError **error) {
    struct terms *terms = g_new(struct terms, 1);
    *terms = (struct terms){
        .per_host = options->per_host,
        .costs = template_array_new(),
        .units = g_array_new(false, false, sizeof(GQuark)),
        .deadline = options->deadline,
    };
    if (!configure(terms, options, error)) {
        terms_free(terms);
        return NULL;
    }
    return terms;
}

void terms_free(struct terms *terms) {
    if (!terms) {
        return;
    }
    template_free(terms->key);
    template_free(terms->save);
    template_free(terms->priority);
    g_ptr_array_unref(terms->costs);
    g_array_unref(terms->units);
    g_free(terms);
}

void terms_list_names(const struct terms *terms, GPtrArray *names) {
    template_list_names(terms->key, names);
    template_list_names(terms->save, names);
    template_list_names(terms->priority, names);
    template_array_list_names(terms->costs, names);
}

bool terms_apply(const struct terms *terms, struct job *job, struct values *values,
                 GError **error) {
    if (terms->deadline) {
        job->deadline = job->read_at + terms->deadline;
    }
    if (terms->per_host) {
        job->key = values_host(values);
    } else if (terms->key) {
        job->key = template_expand(terms->key, values_lookup, values, error);
        if (!job->key) {
            return blame("--key", error);
        }
    }
    if (terms->save) {
        job->save = template_expand(terms->save, values_lookup, values, error);
        if (!job->save) {
            return blame("--save", error);
        }
    }
    for (size_t i = 0; i < terms->costs->len; i++) {
        if (!apply_cost(terms, i, job, values, error)) {
            return false;
        }
    }
    return !terms->priority || apply_priority(terms, job, values, error);
}
