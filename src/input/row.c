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
    g_free(row->starts);
    g_free(row);
}

static void add_cell(struct row *row, size_t start, size_t length) {
    if (row->count == row->capacity) {
        row->capacity = MAX(16, row->capacity * 2);
        row->starts = g_renew(guint, row->starts, row->capacity);
    }
    row->starts[row->count++] = (guint)start;
    if (length > 0) {
        row->filled++;
        row->width = row->count;
    }
}

static void on_cell(void *text, size_t length, void *data) {
    struct row *row = data;
    add_cell(row, row->cells->len, length);
    g_string_append_len(row->cells, text, (gssize)length);
    g_string_append_c(row->cells, '\0');
}

static void on_row_end(G_GNUC_UNUSED int terminator, void *data) {
    struct row *row = data;
    row->unfinished = false;
}

static void clear_cells(struct row *row) {
    g_string_truncate(row->cells, 0);
    row->count = row->filled = row->width = 0;
}

static bool parse_from(struct row *row, size_t offset) {
    const size_t length = row->text->len - offset;
    return csv_parse(&row->parser, row->text->str + offset, length, on_cell, on_row_end, row) ==
           length;
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

/* Most rows have no quote, and so need no parser: this gives the same cells much sooner. */
static void split_unquoted(struct row *row) {
    const char *line_end = row->text->str + row->text->len - 1;
    char *const cells = g_string_set_size(row->cells, row->text->len)->str;
    size_t used = 0;
    for (const char *next = row->text->str; next <= line_end;) {
        const char *start = next;
        const char *end = memchr(start, row->separator, (size_t)(line_end - start));
        end = end ? end : line_end;
        next = end + 1;
        while (start < end && is_blank(*start)) {
            start++;
        }
        while (start < end && is_blank(end[-1])) {
            end--;
        }
        const size_t length = (size_t)(end - start);
        add_cell(row, used, length);
        memcpy(cells + used, start, length);
        used += length;
        cells[used++] = '\0';
    }
    g_string_truncate(row->cells, used);
}

/* A stray quote is let through within one line only: else it could swallow the rows after it. */
static void parse_line(struct row *row, size_t offset) {
    if (offset == 0 && !memchr(row->text->str, '"', row->text->len)) {
        split_unquoted(row);
        return;
    }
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
    return index < row->count ? row->cells->str + row->starts[index] : NULL;
}
