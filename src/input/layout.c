#include "input/layout.h"

#include "input/excerpt.h"
#include "job/url.h"

#include <string.h>

#define HEAD_ROWS 20
#define HEAD_BYTES ((size_t)1 << 20)

/* The first rows at hand, as they read with one separator. */
struct head {
    char separator;
    struct row *rows[HEAD_ROWS];
    size_t count;
    enum read_status status; /* What ended them: READ_OK if there were enough. */
};

/* One head for each separator that the table might have. */
struct heads {
    struct head each[3];
    size_t count;
};

static void clear_heads(struct heads *heads) {
    for (size_t i = 0; i < heads->count; i++) {
        for (size_t r = 0; r < heads->each[i].count; r++) {
            row_free(heads->each[i].rows[r]);
        }
    }
    heads->count = 0;
}

/* Excel reads a first line of "sep=;" as naming the separator. Returns that, or NUL. */
static char declared_separator(const struct row *row) {
    const bool declares = row->line == 1 && row->text->len == strlen("sep=;") &&
                          g_str_has_prefix(row->text->str, "sep=");
    return (char)(declares ? row->text->str[strlen("sep=")] : '\0');
}

/* Returns the separator that the table declares, or NUL. */
static char read_head(struct head *head, char separator, struct reader *reader, GError **error) {
    *head = (struct head){.separator = separator};
    char declared = '\0';
    reader_mark(reader);
    for (size_t bytes = 0;
         head->status == READ_OK && head->count < HEAD_ROWS && bytes < HEAD_BYTES;) {
        struct row *row = row_new(separator);
        head->status = row_read(row, reader, head->count ? NULL : error);
        if (head->status == READ_OK && !declared_separator(row)) {
            head->rows[head->count++] = row;
            bytes += row->text->len;
            continue;
        }
        if (head->status == READ_OK) {
            declared = declared_separator(row);
        }
        row_free(row);
    }
    reader_rewind(reader);
    return declared;
}

/* READ_OK if there is a row to go by. */
static enum read_status read_heads(struct heads *heads, const char *separators,
                                   struct reader *reader, GError **error) {
    for (const char *at = separators; *at; at++) {
        struct head *head = &heads->each[heads->count++];
        const char declared = read_head(head, *at, reader, error);
        if (head->count == 0) {
            return head->status;
        }
        if (declared && (separators[1] || declared != *at)) {
            clear_heads(heads);
            return read_heads(heads, (const char[]){declared, '\0'}, reader, error);
        }
    }
    return READ_OK;
}

/* ---- A header that is known by its names ---- */

static size_t count_present(struct columns *columns, const GPtrArray *names) {
    size_t count = 0;
    for (size_t i = 0; i < names->len; i++) {
        count += columns_find(columns, names->pdata[i]) != COLUMN_MISSING;
    }
    return count;
}

static bool is_header(const struct row *row, const struct record_needs *needs) {
    struct columns *columns = columns_new(row);
    const bool has_target = columns_find(columns, "url") != COLUMN_MISSING ||
                            columns_find(columns, "cmd") != COLUMN_MISSING;
    const bool has_data = needs->fields->len > 0 || count_present(columns, needs->optional) > 0;
    const bool has_all = count_present(columns, needs->fields) == needs->fields->len;
    columns_free(columns);
    return has_all && (has_target || (needs->is_data && has_data));
}

/* Names that are not required may just as well be data, so then only a title may stand above. */
static const struct row *header_in(const struct head *head, const struct record_needs *needs) {
    size_t fullest = 0;
    for (size_t i = 0; i < head->count && !url_has_web_scheme(head->rows[i]->cells->str); i++) {
        const struct row *row = head->rows[i];
        const bool may_be = needs->fields->len > 0 || !needs->is_data || fullest < row->filled;
        if (may_be && is_header(row, needs)) {
            return row;
        }
        fullest = MAX(fullest, row->filled);
    }
    return NULL;
}

static const struct row *find_header(const struct heads *heads, const struct record_needs *needs) {
    const struct row *best = NULL;
    for (size_t i = 0; i < heads->count; i++) {
        const struct row *row = header_in(&heads->each[i], needs);
        if (row && (!best || row->line < best->line ||
                    (row->line == best->line && row->filled > best->filled))) {
            best = row;
        }
    }
    return best;
}

/* ---- A table that is known by its shape ---- */

/* How well the separator parts the rows: 0 unless it parts most, and more if into equal numbers. */
static size_t regularity(const struct head *head) {
    size_t parted = 0;
    size_t most_alike = 0;
    for (size_t i = 0; i < head->count; i++) {
        const size_t cells = head->rows[i]->count;
        if (cells < 2 || head->rows[i]->has_stray_quote) {
            continue;
        }
        size_t alike = 0;
        for (size_t other = 0; other < head->count; other++) {
            alike += head->rows[other]->count == cells;
        }
        parted++;
        most_alike = MAX(most_alike, alike);
    }
    return parted * 2 > head->count ? parted + most_alike : 0;
}

/* A tab is seldom data, so it wins a tie. Between comma and semicolon there is no telling. */
static const struct head *most_regular(const struct heads *heads, bool *tied) {
    const struct head *best = &heads->each[0];
    for (const struct head *head = best + 1; head < heads->each + heads->count; head++) {
        const size_t score = regularity(head);
        if (score > 0 && score >= regularity(best)) {
            *tied = score == regularity(best) && head->separator != '\t';
            best = head;
        }
    }
    return best;
}

/* The first row that is not a title: a lone first cell, above a table of several columns. */
static const struct row *below_title(const struct head *head) {
    for (size_t i = 0; i < head->count; i++) {
        if (head->rows[i]->width > 1) {
            return regularity(head) ? head->rows[i] : head->rows[0];
        }
    }
    return head->rows[0];
}

static bool is_url_column(const struct head *head, size_t from) {
    return from < head->count && head->rows[from]->width == 1 &&
           url_has_web_scheme(row_cell(head->rows[from], 0));
}

static bool refuse_header(const struct row *row, const struct record_needs *needs, GError **error) {
    struct columns *columns = columns_new(row);
    const char *missing = NULL;
    for (size_t i = needs->fields->len; i-- > 0;) {
        if (columns_find(columns, needs->fields->pdata[i]) == COLUMN_MISSING) {
            missing = needs->fields->pdata[i];
        }
    }
    columns_free(columns);
    const struct excerpt names = excerpt_of(row->text->str);
    if (!g_utf8_validate(row->text->str, -1, NULL)) {
        return error_set(error, ERROR_USAGE, RECORD_NOT_UTF8);
    }
    if (row->separator == '\t' && row->count == 1 && strpbrk(row->text->str, ",;")) {
        return error_set(error, ERROR_USAGE, "the header %s has no tab; add --input-format csv",
                         names.text);
    }
    if (missing) {
        return error_set(error, ERROR_USAGE, "no column is named \"%s\"; the header has %s",
                         missing, names.text);
    }
    return error_set(error, ERROR_USAGE,
                     "no column is named url or cmd in %s; make jobs from the rows with --url "
                     "TEMPLATE or -- COMMAND",
                     names.text);
}

static bool lay_out_by_shape(struct layout *out, const struct heads *heads,
                             enum input_first_row first_row, const struct record_needs *needs,
                             GError **error) {
    bool tied = false;
    const struct head *head = most_regular(heads, &tied);
    const bool has_header = first_row == INPUT_FIRST_ROW_HEADER;
    const bool urls = is_url_column(head, has_header);
    if (needs->fields->len > 0 || (!needs->is_data && !urls)) {
        return refuse_header(below_title(head), needs, error);
    }
    if (first_row == INPUT_FIRST_ROW_UNSAID && !urls) {
        return error_set(error, ERROR_USAGE,
                         "cannot tell whether %s is a header; add --first-row header or "
                         "--first-row data",
                         excerpt_of(below_title(head)->text->str).text);
    }
    if (tied) {
        return error_set(error, ERROR_USAGE,
                         "cannot tell whether commas or semicolons part the columns; put a line "
                         "\"sep=,\" or \"sep=;\" first");
    }
    *out = (struct layout){
        .separator = head->separator,
        .first_line = (has_header ? below_title(head) : head->rows[0])->line,
        .has_header = has_header,
        .is_url_list = !needs->is_data,
    };
    return true;
}

static enum read_status lay_out(struct layout *out, const struct heads *heads,
                                enum input_first_row first_row, const struct record_needs *needs,
                                GError **error) {
    const bool by_name =
        first_row != INPUT_FIRST_ROW_DATA &&
        (first_row == INPUT_FIRST_ROW_UNSAID || !needs->is_data || needs->fields->len > 0);
    const struct row *header = by_name ? find_header(heads, needs) : NULL;
    if (header) {
        *out = (struct layout){header->separator, header->line, .has_header = true};
        return READ_OK;
    }
    g_autoptr(GError) fault = NULL;
    if (lay_out_by_shape(out, heads, first_row, needs, &fault)) {
        return READ_OK;
    }
    /* What has come so far may be only the title. */
    if (heads->each[0].status == READ_WAIT) {
        return READ_WAIT;
    }
    g_propagate_error(error, g_steal_pointer(&fault));
    return READ_ERROR;
}

enum read_status layout_find(struct layout *out, struct reader *reader, enum input_format format,
                             enum input_first_row first_row, const struct record_needs *needs,
                             GError **error) {
    if (first_row == INPUT_FIRST_ROW_DATA && needs->fields->len > 0) {
        error_set(error, ERROR_USAGE,
                  "{%s} needs a header; with --first-row data, use column numbers such as {1}",
                  (const char *)needs->fields->pdata[0]);
        return READ_ERROR;
    }
    struct heads heads = {0};
    enum read_status status =
        read_heads(&heads, format == INPUT_TSV ? "\t" : ",;\t", reader, error);
    if (status == READ_OK) {
        status = lay_out(out, &heads, first_row, needs, error);
    }
    clear_heads(&heads);
    return status;
}
