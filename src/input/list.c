#include "input/list.h"

#include "input/detect.h"
#include "input/excerpt.h"
#include "input/lines.h"
#include "input/shell_line.h"
#include "input/table.h"

#include <string.h>

struct list {
    const struct input_options *options;
    const struct record_needs *needs;
    struct reader *reader;
    enum input_format format;
    enum record_kind kind;
    struct table *table; /* NULL for the kinds that go line by line. */
    struct lines lines;
    bool past_first_line;
    GError *problem; /* Of the last record. */
};

struct list *list_open(const char *path, const struct input_options *options,
                       const struct record_needs *needs, GError **error) {
    struct reader *reader = reader_open(path, options->encoding, options->nul_separated, error);
    if (!reader) {
        return NULL;
    }
    const bool by_name = options->format == INPUT_AUTO && !options->nul_separated;
    struct list *list = g_new(struct list, 1);
    *list = (struct list){
        .options = options,
        .needs = needs,
        .reader = reader,
        .format = by_name ? detect_by_name(path) : options->format,
        .lines.text = g_string_new(NULL),
    };
    return list;
}

void list_close(struct list *list) {
    if (!list) {
        return;
    }
    reader_close(list->reader);
    table_free(list->table);
    g_string_free(list->lines.text, true);
    g_clear_error(&list->problem);
    g_free(list);
}

int list_fd(const struct list *list) {
    return reader_fd(list->reader);
}

static enum read_status begin_table(struct list *list, GError **error) {
    struct layout layout;
    const enum read_status status = layout_find(&layout, list->reader, list->format,
                                                list->options->first_row, list->needs, error);
    if (status != READ_OK) {
        return status;
    }
    list->kind = layout.is_url_list ? RECORD_URL : RECORD_ROW;
    list->table = table_new(&layout, list->reader, list->needs, error);
    return list->table ? READ_OK : READ_ERROR;
}

enum read_status list_begin(struct list *list, enum record_kind *kind, GError **error) {
    static const enum record_kind kinds[] = {
        [INPUT_URLS] = RECORD_URL,
        [INPUT_COMMANDS] = RECORD_COMMAND,
        [INPUT_LINES] = RECORD_LINE,
        [INPUT_JSONL] = RECORD_OBJECT,
    };
    enum read_status status = READ_OK;
    if (list->format == INPUT_AUTO) {
        status = detect_by_content(&list->format, list->reader, list->needs->is_data, error);
    } else if (list->format == INPUT_JSONL) {
        status = detect_check_jsonl(list->reader, error);
    }
    if (list->format == INPUT_CSV || list->format == INPUT_TSV) {
        status = begin_table(list, error);
    } else {
        list->kind = kinds[list->format];
    }
    if (status == READ_TOO_LONG) {
        error_set(error, ERROR_USAGE, READER_TOO_LONG);
        return READ_ERROR;
    }
    *kind = list->kind;
    return status;
}

static void check_object(struct record *record, GError **problem) {
    if (!g_utf8_validate_len(record->text, record->length, NULL)) {
        error_set(problem, ERROR_USAGE, RECORD_NOT_UTF8);
    } else if (json_span_parse(&record->object, record->text, record->length, problem) &&
               *record->text != '{') {
        error_set(problem, ERROR_USAGE, "not a JSON object; give one object to a line");
    }
}

static void check_command(struct record *record, GError **problem) {
    /* That is one bad job, even with an apostrophe in it. */
    if (shell_line_starts_url(record->text)) {
        return;
    }
    const enum shell_line_kind kind = shell_line_classify(record->text);
    if (kind != SHELL_LINE_COMMAND) {
        record->is_last = true;
        error_set(problem, ERROR_USAGE,
                  "%s %s, but each line runs in a shell of its own; no later line was run. For a "
                  "script, use: ratelim wrap [OPTION...] -- bash SCRIPT",
                  excerpt_of(record->text).text,
                  kind == SHELL_LINE_OPEN ? "leaves a quote, block or pipe open"
                                          : "only sets something up for later lines");
    }
}

static enum read_status next_line(struct list *list, struct record *out, GError **error) {
    const GString *text = list->lines.text;
    const enum read_status status = lines_next(&list->lines, list->reader, list->kind, error);
    out->line = list->lines.line;
    if (status != READ_OK) {
        return status;
    }
    const bool is_first = !list->past_first_line;
    list->past_first_line = true;
    if (is_first && list->kind == RECORD_URL && g_ascii_strcasecmp(text->str, "url") == 0) {
        return next_line(list, out, error);
    }

    out->text = text->str;
    out->length = text->len;
    g_clear_error(&list->problem);
    if (strlen(text->str) < text->len) {
        error_set(&list->problem, ERROR_USAGE, RECORD_HOLDS_NUL);
    } else if (list->kind == RECORD_OBJECT) {
        check_object(out, &list->problem);
    } else if (list->kind == RECORD_COMMAND && !list->needs->is_data) {
        check_command(out, &list->problem);
    }
    out->problem = list->problem ? list->problem->message : NULL;
    return READ_OK;
}

enum read_status list_next(struct list *list, struct record *out, GError **error) {
    *out = (struct record){.kind = list->kind, .text = ""};
    const enum read_status status = list->table ? table_next(list->table, list->reader, out, error)
                                                : next_line(list, out, error);
    if (status != READ_TOO_LONG) {
        return status;
    }
    /* Where a record can span lines, the next line may be the middle of this one. */
    out->is_last = list->table || list->kind == RECORD_COMMAND;
    out->problem = out->is_last ? READER_TOO_LONG "; no later line was run" : READER_TOO_LONG;
    out->kind = RECORD_LINE;
    return READ_OK;
}

bool list_may_reorder(const struct list *list) {
    if (list->needs->is_data) {
        return false;
    }
    if (list->table) {
        return table_has_column(list->table, "priority") ||
               table_has_column(list->table, "deadline");
    }
    static const char *const fields[] = {"\"priority\"", "\"deadline\"", NULL};
    return list->kind == RECORD_OBJECT && reader_may_contain(list->reader, fields);
}

struct input_shape list_shape(const struct list *list) {
    return list->table ? table_shape(list->table) : (struct input_shape){.format = list->format};
}
