#include "input/record.h"

#include "input/excerpt.h"
#include "job/template_escape.h"

#include <string.h>

bool record_kind_has_fields(enum record_kind kind) {
    return kind == RECORD_ROW || kind == RECORD_OBJECT;
}

bool record_is_column_number(const char *name) {
    return g_ascii_isdigit(*name) && !name[strspn(name, G_CSET_DIGITS)];
}

static struct template_value plain(const char *text) {
    return (struct template_value){text, strlen(text), false};
}

static void append_json_string(GString *out, const char *text) {
    const struct template_value value = plain(text);
    template_escape_json_string(out, &value);
}

/* An object of strings, or an array if there is no header. */
static void write_row_as_json(const struct record *record, GString *out) {
    const char *const *names = record->columns ? columns_names(record->columns) : NULL;
    g_string_assign(out, names ? "{" : "[");
    for (size_t i = 0; row_cell(record->row, i) && (!names || names[i]); i++) {
        if (names && !*names[i]) {
            continue;
        }
        g_string_append(out, out->len > 1 ? "," : "");
        if (names) {
            append_json_string(out, names[i]);
            g_string_append_c(out, ':');
        }
        append_json_string(out, row_cell(record->row, i));
    }
    g_string_append_c(out, names ? '}' : ']');
}

static struct template_value whole(const struct record *record, bool as_json, GString *scratch) {
    if (record->kind == RECORD_ROW && as_json) {
        write_row_as_json(record, scratch);
        return (struct template_value){scratch->str, scratch->len, true};
    }
    if (record->kind == RECORD_ROW && record->row->count == 1) {
        return plain(row_cell(record->row, 0));
    }
    return (struct template_value){record->text, record->length, record->kind == RECORD_OBJECT};
}

static const char *find_cell(const struct record *record, const char *name) {
    if (record_is_column_number(name)) {
        return row_cell(record->row, (size_t)g_ascii_strtoull(name, NULL, 10) - 1);
    }
    const int index = record->columns ? columns_find(record->columns, name) : COLUMN_MISSING;
    return index < 0 ? NULL : row_cell(record->row, (size_t)index);
}

bool record_find(const struct record *record, const char *name, bool as_json, GString *scratch,
                 struct template_value *out) {
    if (!*name) {
        *out = whole(record, as_json, scratch);
        return true;
    }
    if (record->kind == RECORD_ROW) {
        const char *cell = find_cell(record, name);
        *out = plain(cell ? cell : "");
        return cell != NULL;
    }
    struct json_span span;
    if (record->kind != RECORD_OBJECT || !json_span_find(record->object, name, &span) ||
        (*span.text == 'n' && !as_json)) {
        return false;
    }
    if (as_json) {
        g_string_append_len(g_string_truncate(scratch, 0), span.text, (gssize)span.length);
    } else {
        json_span_text(span, scratch);
    }
    *out = (struct template_value){scratch->str, scratch->len, as_json || *span.text != '"'};
    return true;
}

char *record_describe_fields(const struct record *record) {
    if (record->kind == RECORD_ROW && !record->columns) {
        return g_strdup_printf("the row ends at column %zu", record->row->count);
    }
    g_autoptr(GString) names = g_string_new(NULL);
    if (record->kind == RECORD_ROW) {
        const char *const *columns = columns_names(record->columns);
        for (size_t i = 0; columns[i] && row_cell(record->row, i); i++) {
            g_string_append_printf(names, "%s%s", i ? ", " : "", columns[i]);
        }
    } else {
        for (struct json_span_member member = {0}; json_span_next(record->object, &member);) {
            g_string_append(names, names->len ? ", " : "");
            g_string_append_len(names, member.key.text + 1, (gssize)member.key.length - 2);
            g_string_append(names, *member.value.text == 'n' ? " (null)" : "");
        }
    }
    return g_strdup_printf("the record has %s", excerpt_of(names->str).text);
}

bool record_declares(const struct record *record, const char *name) {
    struct json_span span;
    return record->kind == RECORD_OBJECT
               ? json_span_find(record->object, name, &span)
               : record->columns && columns_find(record->columns, name) != COLUMN_MISSING;
}

/* As in 1.000 and -12,345, but not 0.125 or 1000,125. */
static bool may_be_thousands(const char *number) {
    number += *number == '-';
    const size_t lead = strspn(number, G_CSET_DIGITS);
    const char *mark = number + lead;
    return lead >= 1 && lead <= 3 && *number != '0' && (*mark == '.' || *mark == ',') &&
           strlen(mark + 1) == 3 && strspn(mark + 1, G_CSET_DIGITS) == 3;
}

bool record_respell_number(const struct record *record, char *number, GError **error) {
    g_strstrip(number);
    if (record->kind != RECORD_ROW || record->row->separator != ';') {
        return true;
    }
    if (may_be_thousands(number)) {
        return error_set(error, ERROR_USAGE,
                         "cannot tell whether %s has thousands or decimals; save numbers with no "
                         "thousands separator, and with more or fewer than three decimals",
                         number);
    }
    char *comma = strchr(number, ',');
    if (comma && !strpbrk(comma + 1, ",.") && !strchr(number, '.')) {
        *comma = '.';
    }
    return true;
}

struct template_value record_content(const struct record *record) {
    if (record->kind != RECORD_ROW) {
        return (struct template_value){record->text, record->length, false};
    }
    const GString *cells = record->row->cells;
    size_t length = cells->len;
    while (length > 0 && cells->str[length - 1] == '\0') {
        length--;
    }
    return (struct template_value){cells->str, length, false};
}

/* FNV-1a. */
uint64_t record_hash(const struct record *record) {
    const struct template_value content = record_content(record);
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < content.length; i++) {
        hash = (hash ^ (guchar)content.text[i]) * 0x100000001b3;
    }
    /* Its low bits alone would shard numbered URLs in step with their digits. */
    hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
}
