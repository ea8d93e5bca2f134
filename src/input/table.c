#include "input/table.h"

#include "input/job_fields.h"
#include "input/totals.h"

#include <string.h>

struct table {
    struct layout layout;
    struct row *row;
    struct columns *columns;
    struct totals *totals;
    char *header_text;
};

static bool check_unique(struct columns *columns, const char *name, GError **error) {
    return columns_find(columns, name) != COLUMN_AMBIGUOUS ||
           error_set(error, ERROR_USAGE, "several columns are named \"%s\"; rename all but one",
                     name);
}

static bool check_all_unique(struct columns *columns, const GPtrArray *names, GError **error) {
    for (size_t i = 0; i < names->len; i++) {
        if (!check_unique(columns, names->pdata[i], error)) {
            return false;
        }
    }
    return true;
}

static bool check_header(struct columns *columns, const struct record_needs *needs,
                         GError **error) {
    for (size_t i = 0; !needs->is_data && job_fields_name(i); i++) {
        if (!check_unique(columns, job_fields_name(i), error)) {
            return false;
        }
    }
    return check_all_unique(columns, needs->fields, error) &&
           check_all_unique(columns, needs->optional, error);
}

struct table *table_new(const struct layout *layout, struct reader *reader,
                        const struct record_needs *needs, GError **error) {
    struct table *table = g_new0(struct table, 1);
    table->layout = *layout;
    table->row = row_new(layout->separator);
    table->totals = totals_new();
    if (!layout->has_header) {
        return table;
    }
    while (table->row->line < layout->first_line) {
        row_read(table->row, reader, NULL);
    }
    table->columns = columns_new(table->row);
    table->header_text = g_strdup(table->row->text->str);
    if (!check_header(table->columns, needs, error)) {
        table_free(table);
        return NULL;
    }
    return table;
}

void table_free(struct table *table) {
    if (!table) {
        return;
    }
    row_free(table->row);
    columns_free(table->columns);
    totals_free(table->totals);
    g_free(table->header_text);
    g_free(table);
}

bool table_has_column(const struct table *table, const char *name) {
    return table->columns && columns_find(table->columns, name) >= 0;
}

static const char *row_problem(const struct table *table) {
    const struct row *row = table->row;
    if (row->problem) {
        return row->problem;
    }
    if (!g_utf8_validate_len(row->text->str, row->text->len, NULL)) {
        return strlen(row->text->str) < row->text->len ? RECORD_HOLDS_NUL : RECORD_NOT_UTF8;
    }
    if (table->layout.is_url_list && row->width > 1) {
        return "more than one cell in a column of URLs; put a URL with a comma in quotes";
    }
    if (table->columns && row->width > columns_count(table->columns)) {
        return "more cells than the header has; put a value that holds the separator in quotes";
    }
    return NULL;
}

/* Exports that were joined with cat repeat their header. */
static bool is_header_again(const struct table *table) {
    const struct row *row = table->row;
    return table->header_text && row->filled > 1 && strcmp(row->text->str, table->header_text) == 0;
}

/* Of a table copied from Markdown. The opening one has passed for a title. */
static bool is_closing_fence(const struct table *table) {
    return table->columns && columns_count(table->columns) > 1 &&
           strcmp(table->row->text->str, "```") == 0;
}

static bool is_data(const struct table *table) {
    return table->row->line >= table->layout.first_line && !is_header_again(table) &&
           !is_closing_fence(table);
}

enum read_status table_next(struct table *table, struct reader *reader, struct record *out,
                            GError **error) {
    const struct row *row = table->row;
    enum read_status status = READ_OK;
    do {
        status = row_read(table->row, reader, error);
        out->line = row->line;
    } while (status == READ_OK && !is_data(table));
    if (status == READ_OK) {
        out->text = table->layout.is_url_list ? row->cells->str : row->text->str;
        out->length = strlen(out->text);
        out->problem = row_problem(table);
        out->is_totals = totals_take(table->totals, row);
        out->row = row;
        out->columns = table->columns;
    }
    return status;
}

struct input_shape table_shape(const struct table *table) {
    const char separator = table->layout.separator;
    return (struct input_shape){separator == '\t' ? INPUT_TSV : INPUT_CSV, separator,
                                table->header_text};
}
