/** What one job is made from: a line, a row or a JSON object. */
#pragma once

#include "input/columns.h"
#include "input/json_span.h"
#include "job/template.h"

enum record_kind {
    RECORD_URL,
    RECORD_COMMAND,
    RECORD_LINE,
    RECORD_ROW,
    RECORD_OBJECT,
};

#define RECORD_HOLDS_NUL "the line holds a NUL byte"
#define RECORD_NOT_UTF8 "not UTF-8 text; name its encoding, as in --encoding WINDOWS-1252"

/** Everything is borrowed from the list, until its next record is read. */
struct record {
    enum record_kind kind;
    int64_t line;
    const char *text; /**< Ends in NUL. */
    size_t length;
    const char *problem; /**< Why no job can be made of it, or NULL. */
    bool is_last;        /**< After this problem it would be unsafe to read on. */
    bool is_totals;      /**< It only sums up the rows above, and is no job. */

    const struct row *row;
    struct columns *columns; /**< NULL if the table has no header. */
    struct json_span object;
};

/** What the options need from records, which also tells a table's header from its data. */
struct record_needs {
    bool is_data;        /**< There is --url or a command; otherwise records describe jobs. */
    GPtrArray *fields;   /**< Names that must be there. */
    GPtrArray *optional; /**< Names that have a built-in meaning when there is no such field. */
    const char *column;  /**< Some column number that is used, or NULL. */
};

bool record_kind_has_fields(enum record_kind kind);

/** Whether `name` is a column's number. */
bool record_is_column_number(const char *name);

/**
 * Find a field by name, dotted path or column number; the empty name is the whole record. The
 * value may lie in `scratch`, and ends in NUL. With `as_json`, a JSON string keeps its quotes and
 * a whole row is an object; without, null counts as missing.
 */
bool record_find(const struct record *record, const char *name, bool as_json, GString *scratch,
                 struct template_value *out);

/**
 * Respell a number taken from the record, in place. Spreadsheets part cells with semicolons where
 * the comma is the decimal mark, so there 2,5 becomes 2.5, and 1.000 is refused as ambiguous.
 */
bool record_respell_number(const struct record *record, char *number, GError **error);

/** What identifies the record: for a row its cells, however they were quoted or parted. */
struct template_value record_content(const struct record *record);

/** Whether the record has a place for this field, though it may be null or past a row's end. */
bool record_declares(const struct record *record, const char *name);

/** Such as `the record has "id, name"`, to follow word of a missing field. Free with g_free. */
char *record_describe_fields(const struct record *record);

/** Depends on the content alone, and is the same on every machine and in every release. */
uint64_t record_hash(const struct record *record);
