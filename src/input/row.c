#include "input/row.h"

#include <string.h>

#define PARSER_BLOCK_SIZE ((size_t)256 << 10)

static int is_line_end(unsigned char c) {
    return c == '\n';
}

static void start_parser(struct row *row, unsigned char options) {
    csv_init(&row->parser, options | CSV_REPALL_NL);
    csv_set_delim(&row->parser, (unsigned char)row->separator);
    csv_set_term_func(&row->parser, is_line_end);
    csv_set_realloc_func(&row->parser, g_realloc);
    csv_set_free_func(&row->parser, g_free);
    csv_set_blk_size(&row->parser, PARSER_BLOCK_SIZE);
}

static void restart_parser(struct row *row, unsigned char options) {
    csv_free(&row->parser);
    start_parser(row, options);
}

struct row *row_new(char separator) {
    struct row *row = g_new(struct row, 1);
    *row = (struct row){
        .text = g_string_new(NULL),
        .cells = g_string_new(NULL),
        .starts = g_array_new(false, false, sizeof(guint)),
        .separator = separator,
    };
    start_parser(row, CSV_STRICT);
    return row;
}

void row_free(struct row *row) {
    if (!row) {
        return;
    }
    csv_free(&row->parser);
    g_string_free(row->text, true);
    g_string_free(row->cells, true);
    g_array_unref(row->starts);
    g_free(row);
}

static void on_cell(void *text, size_t length, void *data) {
    struct row *row = data;
    const guint start = (guint)row->cells->len;
    g_array_append_val(row->starts, start);
    if (length > 0) {
        g_string_append_len(row->cells, text, (gssize)length);
        row->filled++;
        row->width = row->starts->len;
    }
    g_string_append_c(row->cells, '\0');
}

static void on_row_end(G_GNUC_UNUSED int terminator, void *data) {
    struct row *row = data;
    row->unfinished = false;
}

static void clear_cells(struct row *row) {
    g_string_truncate(row->cells, 0);
    g_array_set_size(row->starts, 0);
    row->filled = row->width = 0;
}

static bool parse_from(struct row *row, size_t offset) {
    const size_t length = row->text->len - offset;
    return csv_parse(&row->parser, row->text->str + offset, length, on_cell, on_row_end, row) ==
           length;
}

/* A stray quote is let through within one line only: else it could swallow the rows after it. */
static void parse_line(struct row *row, size_t offset) {
    row->unfinished = true;
    if (parse_from(row, offset)) {
        return;
    }
    row->has_stray_quote = true;
    if (offset == 0) {
        clear_cells(row);
        restart_parser(row, 0);
        parse_from(row, 0);
    }
    if (row->unfinished) {
        row->problem = offset ? "a quote opened here is closed wrongly on a later line; the lines "
                                "up to that one were not run"
                              : "a quote is out of place; inside quotes, write \" as \"\"";
    }
    row->unfinished = false;
    restart_parser(row, CSV_STRICT);
}

enum read_status row_read(struct row *row, struct reader *reader, GError **error) {
    do {
        if (!row->unfinished) {
            g_string_truncate(row->text, 0);
            clear_cells(row);
            row->line = reader_line_number(reader) + 1;
            row->has_stray_quote = false;
            row->problem = NULL;
        }
        const size_t offset = row->text->len;
        const enum read_status status = reader_line(reader, row->text, error);
        if (status == READ_END && row->unfinished) {
            row->problem = "a quote opened here is never closed; the lines after it were not run";
            row->unfinished = false;
        } else if (status == READ_OK) {
            g_string_append_c(row->text, '\n');
            parse_line(row, offset);
        } else {
            return status;
        }
    } while (row->unfinished || (row->filled == 0 && !row->problem));
    g_string_truncate(row->text, row->text->len - 1);
    return READ_OK;
}

const char *row_cell(const struct row *row, size_t index) {
    return index < row->starts->len ? row->cells->str + g_array_index(row->starts, guint, index)
                                    : NULL;
}
