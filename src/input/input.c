#include "input/input.h"

#include "base/file.h"
#include "base/redact.h"
#include "input/list.h"
#include "input/maker.h"
#include "job/url.h"

#include <errno.h>
#include <event2/event.h>
#include <string.h>
#include <unistd.h>

struct input {
    struct input_options options;
    struct maker *maker;
    GArray *regular_files; /* The `struct stat` of each. */
    bool wants_read_ahead;

    const char *const *path; /* Of `list`, or else the next to open. */
    struct list *list;
    const char *source;
    bool begun;
    bool stopped;

    struct event_base *base;
    struct event *readable;
    void (*on_readable)(void *data);
    void *data;

    int64_t records;
    int64_t jobs;
    int64_t line; /* Of the last record of `list`. */

    GPtrArray *shapes; /* Each that was met, once. */
    const struct input_shape *shape;
};

static bool is_stdin(const char *path) {
    return strcmp(path, "-") == 0;
}

static const char *display_name(const char *path) {
    return is_stdin(path) ? "stdin" : path;
}

static enum read_status begin(struct input *input, struct list *list, GError **error) {
    enum record_kind kind = RECORD_LINE;
    const enum read_status status = list_begin(list, &kind, error);
    if (status != READ_OK) {
        return status;
    }
    if (!maker_accepts(input->maker, kind, error)) {
        return READ_ERROR;
    }
    input->wants_read_ahead = input->wants_read_ahead || list_may_reorder(list);
    return READ_OK;
}

/* Read the start of a regular file and leave it as it was, so that a bad one stops the run. */
static bool try_file(struct input *input, const char *path, GError **error) {
    const off_t position = is_stdin(path) ? lseek(STDIN_FILENO, 0, SEEK_CUR) : -1;
    struct list *list = list_open(path, &input->options, maker_needs(input->maker), error);
    const bool good = list && begin(input, list, error) != READ_ERROR;
    list_close(list);
    if (position >= 0) {
        lseek(STDIN_FILENO, position, SEEK_SET);
    }
    return good;
}

static bool check_file(struct input *input, const char *path, GError **error) {
    struct stat status;
    const bool readable = is_stdin(path) ? fstat(STDIN_FILENO, &status) == 0
                                         : stat(path, &status) == 0 && access(path, R_OK) == 0;
    if (!readable) {
        const int cause = errno;
        g_autofree char *program = g_find_program_in_path(path);
        const char *hint = program ? " (to run a command, put -- before it)" : "";
        return error_set(error, ERROR_USAGE, "%s%s", g_strerror(cause),
                         url_has_web_scheme(path) ? " (URLs go in a file or on stdin)" : hint);
    }
    if (S_ISDIR(status.st_mode)) {
        return error_set(error, ERROR_USAGE, "%s", g_strerror(EISDIR));
    }
    if (!S_ISREG(status.st_mode)) {
        return true;
    }
    g_array_append_val(input->regular_files, status);
    return try_file(input, path, error);
}

static void name_file(const char *path, GError **error) {
    g_autofree char *shown = redact_text(display_name(path));
    g_prefix_error(error, "%s: ", shown);
}

static bool check_files(struct input *input, GError **error) {
    for (const char *const *path = input->path; *path; path++) {
        if (!check_file(input, *path, error)) {
            name_file(*path, error);
            return false;
        }
    }
    const char *body_file = maker_request_parts(input->maker)->body_file;
    struct stat status;
    if (body_file && stat(body_file, &status) == 0 && S_ISREG(status.st_mode)) {
        g_array_append_val(input->regular_files, status);
    }
    return true;
}

static void free_shape(void *data) {
    struct input_shape *shape = data;
    g_free(shape->header);
    g_free(shape);
}

static const struct input_shape *keep_shape(struct input *input, struct input_shape shape) {
    for (guint i = 0; i < input->shapes->len; i++) {
        const struct input_shape *known = input->shapes->pdata[i];
        if (known->format == shape.format && known->separator == shape.separator &&
            g_strcmp0(known->header, shape.header) == 0) {
            return known;
        }
    }
    shape.header = g_strdup(shape.header);
    g_ptr_array_add(input->shapes, g_memdup2(&shape, sizeof shape));
    return input->shapes->pdata[input->shapes->len - 1];
}

struct input *input_new(struct event_base *base, const struct input_options *options,
                        void (*on_readable)(void *data), void *data, GError **error) {
    static const char *const only_stdin[] = {"-", NULL};
    struct maker *maker = maker_new(options, error);
    if (!maker) {
        return NULL;
    }
    struct input *input = g_new(struct input, 1);
    *input = (struct input){
        .options = *options,
        .maker = maker,
        .shapes = g_ptr_array_new_with_free_func(free_shape),
        .regular_files = g_array_new(false, false, sizeof(struct stat)),
        .wants_read_ahead =
            options->key || options->per_host || options->priority || options->deadline,
        .path = options->files && options->files[0] ? options->files : only_stdin,
        .base = base,
        .on_readable = on_readable,
        .data = data,
    };
    if (!check_files(input, error)) {
        input_free(input);
        return NULL;
    }
    return input;
}

static void close_list(struct input *input) {
    g_clear_pointer(&input->readable, event_free);
    g_clear_pointer(&input->list, list_close);
    input->begun = false;
    input->line = 0;
}

void input_free(struct input *input) {
    if (!input) {
        return;
    }
    close_list(input);
    maker_free(input->maker);
    g_ptr_array_unref(input->shapes);
    g_array_unref(input->regular_files);
    g_free(input);
}

static enum read_status read_record(struct input *input, struct record *record, GError **error) {
    if (!input->list) {
        input->source = g_intern_string(display_name(*input->path));
        input->list = list_open(*input->path, &input->options, maker_needs(input->maker), error);
        if (!input->list) {
            return READ_ERROR;
        }
    }
    if (!input->begun) {
        const enum read_status status = begin(input, input->list, error);
        if (status != READ_OK) {
            return status;
        }
        input->begun = true;
        input->shape = keep_shape(input, list_shape(input->list));
    }
    return list_next(input->list, record, error);
}

static void notify(G_GNUC_UNUSED evutil_socket_t fd, G_GNUC_UNUSED short events, void *data) {
    const struct input *input = data;
    input->on_readable(input->data);
}

static bool watch(struct input *input, GError **error) {
    if (!input->readable) {
        input->readable = event_new(input->base, list_fd(input->list), EV_READ, notify, input);
    }
    return event_add(input->readable, NULL) == 0 ||
           error_set(error, ERROR_USAGE, "cannot wait for input from this kind of file");
}

/* What ends the list is reported in every shard. */
static bool is_in_shard(const struct input *input, const struct record *record) {
    const struct input_options *options = &input->options;
    return options->shards <= 1 || record->is_last ||
           (int64_t)(record_hash(record) % (uint64_t)options->shards) + 1 == options->shard;
}

static struct job *make_job(struct input *input, const struct record *record) {
    struct job *job = maker_make(input->maker, record, input->records);
    job->seq = ++input->jobs;
    job->source = input->source;
    const char *text = record->row ? record->row->text->str : record->text;
    const size_t length = record->row ? record->row->text->len : record->length;
    /* Cut short at a NUL, a bad record could pass for a good one. */
    if (input->options.keeps_records && length > 0 && strlen(text) == length) {
        job->record = g_strdup(text);
        job->shape = input->shape;
    }
    return job;
}

static void tell_of_totals(const struct input *input, int64_t line) {
    if (input->options.on_totals) {
        input->options.on_totals(input->options.totals_data, input->source, line);
    }
}

enum input_status input_next(struct input *input, struct job **job, GError **error) {
    while (*input->path && !input->stopped) {
        struct record record;
        const enum read_status status = read_record(input, &record, error);
        if (status == READ_OK && record.is_totals) {
            tell_of_totals(input, record.line);
        } else if (status == READ_OK) {
            input->records++;
            input->line = record.line;
            if (is_in_shard(input, &record)) {
                *job = make_job(input, &record);
                input->stopped = record.is_last;
                return INPUT_JOB;
            }
        } else if (status == READ_END) {
            close_list(input);
            input->path++;
        } else if (status == READ_WAIT && watch(input, error)) {
            return INPUT_WAIT;
        } else {
            name_file(*input->path, error);
            input->stopped = true;
            return INPUT_ERROR;
        }
    }
    close_list(input);
    return INPUT_END;
}

bool input_is_complete(const struct input *input) {
    return !*input->path;
}

bool input_pass_pipe(struct input *input, const char **name, int64_t *line) {
    const char *path = input->stopped ? NULL : *input->path;
    struct stat status;
    if (!path || (is_stdin(path) ? fstat(STDIN_FILENO, &status) : stat(path, &status)) != 0 ||
        S_ISREG(status.st_mode)) {
        return false;
    }
    *name = display_name(path);
    *line = input->line;
    close_list(input);
    input->path++;
    return true;
}

bool input_wants_read_ahead(const struct input *input) {
    return input->wants_read_ahead;
}

bool input_reads_file(const struct input *input, const struct stat *file) {
    for (size_t i = 0; i < input->regular_files->len; i++) {
        if (file_is_same(&g_array_index(input->regular_files, struct stat, i), file)) {
            return true;
        }
    }
    return false;
}

const char *const *input_common_headers(const struct input *input) {
    return (const char *const *)maker_request_parts(input->maker)->common_headers->pdata;
}

const char *input_fixed_origin(const struct input *input) {
    return maker_fixed_origin(input->maker);
}
