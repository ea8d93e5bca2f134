#include "input/maker.h"

#include "input/excerpt.h"
#include "input/job_fields.h"
#include "input/shell_line.h"
#include "input/terms.h"
#include "job/template_argv.h"
#include "job/url.h"

#include <string.h>

/* `{a b}` in a command is a field for records, but belongs to awk for lines: so two of each. */
enum {
    FOR_LINES,
    FOR_FIELDS,
};

struct maker {
    struct template *url;
    char *fixed_origin;
    GPtrArray *command[2];
    GError *command_error; /* Why there is none FOR_FIELDS. */
    struct record_needs needs[2];
    struct request_parts *parts;
    struct terms *terms;
    GString *scratch;
};

static bool check_options(const struct input_options *options, bool has_command, GError **error) {
    const struct {
        bool wrong;
        const char *message;
    } rules[] = {
        {options->url && has_command, "give either --url or -- COMMAND, not both"},
        {options->data && options->data_json, "give either --data or --data-json, not both"},
        {options->key && options->per_host,
         "give either --key or --per-host; a key can hold {host}"},
        {(options->data || options->data_json) && has_command,
         "--data and --data-json are for URLs, not for -- COMMAND"},
        {options->format == INPUT_LINES && !options->url && !has_command,
         "--input-format lines needs --url TEMPLATE or -- COMMAND"},
        {options->nul_separated && (options->format == INPUT_CSV || options->format == INPUT_TSV),
         "-0 is not for tables"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (rules[i].wrong) {
            return error_set(error, ERROR_USAGE, "%s", rules[i].message);
        }
    }
    return true;
}

static char *check_url(const char *url, GError **error) {
    g_autoptr(GError) fault = NULL;
    char *origin = url_origin(url, &fault);
    if (origin) {
        return origin;
    }
    g_autofree char *guess = g_strconcat("https://", url, NULL);
    g_autofree char *guessed_origin = url_origin(guess, NULL);
    if (guessed_origin && g_ascii_isalnum(*url) && !url_authority_end(url) &&
        shell_line_starts_url(url)) {
        error_set(error, ERROR_USAGE, "%s (did you mean %s?)", excerpt_of(url).text,
                  excerpt_of(guess).text);
    } else {
        error_set(error, ERROR_USAGE, "%s (%s)", excerpt_of(url).text, fault->message);
    }
    return NULL;
}

static bool compile_url(struct maker *maker, const char *text, GError **error) {
    maker->url = template_new(text, TEMPLATE_URL, true, error);
    if (!maker->url) {
        return false;
    }
    const char *start = template_prefix(maker->url);
    const size_t authority_end = url_authority_end(start);
    const bool may_gain_scheme = authority_end == 0 && g_str_has_prefix("https://", start);
    const bool host_is_open = may_gain_scheme || (authority_end > 0 && !start[authority_end]);
    if (host_is_open && !template_is_constant(maker->url)) {
        return true;
    }
    if (authority_end == 0) {
        return error_set(error, ERROR_USAGE,
                         "%s is not the start of a URL; put https:// or http:// first",
                         excerpt_of(start).text);
    }
    maker->fixed_origin = check_url(start, error);
    return maker->fixed_origin != NULL;
}

static void gather_needs(struct maker *maker, size_t variant) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    template_list_names(maker->url, names);
    if (maker->command[variant]) {
        template_array_list_names(maker->command[variant], names);
    }
    request_parts_list_names(maker->parts, names);
    terms_list_names(maker->terms, names);

    struct record_needs *needs = &maker->needs[variant];
    *needs = (struct record_needs){
        .is_data = maker->url || maker->command[FOR_LINES],
        .fields = g_ptr_array_new(),
        .optional = g_ptr_array_new(),
    };
    for (size_t i = 0; i < names->len; i++) {
        values_add_need(needs, names->pdata[i]);
    }
}

static bool configure(struct maker *maker, const struct input_options *options, GError **error) {
    const bool has_command = options->command && options->command[0];
    if (!check_options(options, has_command, error)) {
        return false;
    }
    if (options->url && !compile_url(maker, options->url, error)) {
        g_prefix_error(error, "--url: ");
        return false;
    }
    if (has_command) {
        maker->command[FOR_LINES] = template_argv_new(options->command, false, error);
        if (!maker->command[FOR_LINES]) {
            return false;
        }
        maker->command[FOR_FIELDS] =
            template_argv_new(options->command, true, &maker->command_error);
    }
    maker->parts = request_parts_new(options, error);
    maker->terms = maker->parts ? terms_new(options, error) : NULL;
    if (!maker->terms) {
        return false;
    }
    gather_needs(maker, FOR_LINES);
    gather_needs(maker, FOR_FIELDS);
    return true;
}

struct maker *maker_new(const struct input_options *options, GError **error) {
    struct maker *maker = g_new0(struct maker, 1);
    maker->scratch = g_string_new(NULL);
    if (!configure(maker, options, error)) {
        maker_free(maker);
        return NULL;
    }
    return maker;
}

void maker_free(struct maker *maker) {
    template_free(maker->url);
    g_free(maker->fixed_origin);
    for (size_t i = FOR_LINES; i <= FOR_FIELDS; i++) {
        g_clear_pointer(&maker->command[i], g_ptr_array_unref);
        g_clear_pointer(&maker->needs[i].fields, g_ptr_array_unref);
        g_clear_pointer(&maker->needs[i].optional, g_ptr_array_unref);
    }
    g_clear_error(&maker->command_error);
    request_parts_free(maker->parts);
    terms_free(maker->terms);
    g_string_free(maker->scratch, true);
    g_free(maker);
}

const struct record_needs *maker_needs(const struct maker *maker) {
    return &maker->needs[FOR_FIELDS];
}

const struct request_parts *maker_request_parts(const struct maker *maker) {
    return maker->parts;
}

const char *maker_fixed_origin(const struct maker *maker) {
    return maker->fixed_origin;
}

bool maker_accepts(const struct maker *maker, enum record_kind kind, GError **error) {
    if (record_kind_has_fields(kind)) {
        return !maker->command_error ||
               error_set(error, ERROR_USAGE, "%s", maker->command_error->message);
    }
    const struct record_needs *needs = &maker->needs[FOR_LINES];
    const char *name = needs->fields->len ? needs->fields->pdata[0] : needs->column;
    return !name || error_set(error, ERROR_USAGE,
                              "{%s} names a field, but the input is plain lines; write {} for the "
                              "line or {{%s}} for the text {%s}, or add --input-format csv, tsv or "
                              "jsonl",
                              name, name, name);
}

/* What to fetch or run. */
static bool make_target(struct maker *maker, struct job *job, struct values *values,
                        bool *json_body, GError **error) {
    const struct record *record = values->record;
    const GPtrArray *command =
        maker->command[record_kind_has_fields(record->kind) ? FOR_FIELDS : FOR_LINES];
    if (maker->url) {
        job->url = template_expand(maker->url, values_lookup, values, error);
        return job->url != NULL;
    }
    if (command) {
        job->kind = JOB_ARGV;
        job->argv = template_argv_expand(command, values_lookup, values, error);
        return job->argv != NULL;
    }
    if (record->kind == RECORD_URL) {
        job->url = g_strndup(record->text, record->length);
    } else if (record->kind == RECORD_COMMAND) {
        job->kind = JOB_SHELL;
        job->cmd = g_strndup(record->text, record->length);
    } else {
        return job_fields_read_target(job, record, maker->scratch, json_body, error);
    }
    return true;
}

static bool check_target(struct job *job, GError **error) {
    if (job->cmd && shell_line_starts_url(job->cmd)) {
        return error_set(error, ERROR_USAGE,
                         "a URL, not a command, so not run: %s (list URLs apart from commands)",
                         excerpt_of(job->cmd).text);
    }
    if (!job->url) {
        return true;
    }
    if (!g_utf8_validate(job->url, -1, NULL)) {
        return error_set(error, ERROR_USAGE, RECORD_NOT_UTF8);
    }
    job->origin = check_url(job->url, error);
    if (!job->origin) {
        g_prefix_error(error, "not a URL, so not fetched: ");
    }
    return job->origin != NULL;
}

/* A job's own fields are read last, so that they beat the options. */
static bool fill(struct maker *maker, struct job *job, struct values *values, GError **error) {
    const struct record *record = values->record;
    const bool has_fields = record_kind_has_fields(record->kind);
    if (has_fields) {
        job_fields_read_id(job, record, maker->scratch);
    }
    bool json_body = false;
    return make_target(maker, job, values, &json_body, error) && check_target(job, error) &&
           (!job->url || request_parts_apply(maker->parts, job, json_body, values, error)) &&
           terms_apply(maker->terms, job, values, error) &&
           (!has_fields || maker_needs(maker)->is_data ||
            job_fields_read_terms(job, record, maker->scratch, error));
}

struct job *maker_make(struct maker *maker, const struct record *record, int64_t number) {
    struct job *job = job_new(JOB_URL);
    job->line = record->line;
    job->read_at = usec_now();
    struct values values = {record, number, job, maker->scratch, .in_body = false};
    g_autoptr(GError) error = NULL;
    if (record->problem) {
        job->cmd = record->kind == RECORD_COMMAND ? g_strdup(record->text) : NULL;
        job_reject(job, "%s", record->problem);
    } else if (!fill(maker, job, &values, &error)) {
        job_reject(job, "%s", error->message);
    }
    return job;
}
