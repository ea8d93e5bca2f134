#include "input/detect.h"

#include "input/excerpt.h"
#include "input/lines.h"
#include "input/shell_line.h"
#include "job/url.h"

#include <string.h>

#define HEAD_LINES 20

enum input_format detect_by_name(const char *path) {
    static const struct {
        const char *extension;
        enum input_format format;
    } known[] = {
        {".csv", INPUT_CSV},
        {".tsv", INPUT_TSV},
        {".jsonl", INPUT_JSONL},
        {".ndjson", INPUT_JSONL},
    };
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < G_N_ELEMENTS(known); i++) {
        if (g_ascii_strcasecmp(extension, known[i].extension) == 0) {
            return known[i].format;
        }
    }
    return INPUT_AUTO;
}

/* Whether `line` is `bracket` and then one of `followers`, with any space between. */
static bool opens_with(const char *line, char bracket, const char *followers) {
    line += strspn(line, " \t");
    if (*line != bracket) {
        return false;
    }
    const char next = line[1 + strspn(line + 1, " \t")];
    return next && strchr(followers, next);
}

/* Such as an array of objects, or the start of anything pretty-printed. */
static bool is_json_document(const char *line) {
    return opens_with(line, '[', "{") || strcmp(line, "[") == 0 || strcmp(line, "{") == 0 ||
           (g_str_has_prefix(line, "[\"") && g_str_has_suffix(line, "\"]"));
}

static enum read_status refuse_document(const char *other_format, GError **error) {
    error_set(
        error, ERROR_USAGE,
        "this looks like one JSON document; give one record to a line, as jq -c '.[]' does%s%s",
        other_format ? ", or add --input-format " : "", other_format ? other_format : "");
    return READ_ERROR;
}

static bool is_only_url(const char *line) {
    const size_t end = strcspn(line, " \t");
    const char next = line[end + strspn(line + end, " \t")];
    return url_authority_end(line) && (!next || next == '#');
}

static void refuse_line(const struct lines *lines, GError **error) {
    const char *hint = "for data add --url TEMPLATE or -- COMMAND, or else say what it is with "
                       "--input-format commands, urls, csv or tsv";
    if (shell_line_starts_url(lines->text->str)) {
        hint = "a URL stands alone on its line and starts with https:// or http://, which "
               "--url 'https://{:raw}' would add; for a table add --input-format csv or tsv";
    }
    error_set(error, ERROR_USAGE,
              "line %" G_GINT64_FORMAT " is neither a URL nor a command that exists: %s; %s",
              lines->line, excerpt_of(lines->text->str).text, hint);
}

/* `lines` holds the first line. One URL settles it, so that no line of a URL list is executed. */
static enum read_status tell_urls_from_commands(enum input_format *out, struct lines *lines,
                                                struct reader *reader, GError **error) {
    g_autoptr(GError) stranger = NULL;
    bool is_script = false;
    const bool has_url_header = g_ascii_strcasecmp(lines->text->str, "url") == 0;
    int count = 0;
    do {
        const char *line = lines->text->str;
        if (has_url_header || is_only_url(line)) {
            *out = INPUT_URLS;
            return READ_OK;
        }
        /* Nothing after a script's line will run, and it may be the inside of a quote. */
        if (!stranger && !is_script && !shell_line_starts_command(line)) {
            refuse_line(lines, &stranger);
        }
        is_script |= shell_line_classify(line) != SHELL_LINE_COMMAND;
    } while (++count < HEAD_LINES && lines_next(lines, reader, RECORD_COMMAND, NULL) == READ_OK);

    if (stranger) {
        g_propagate_error(error, g_steal_pointer(&stranger));
        return READ_ERROR;
    }
    *out = INPUT_COMMANDS;
    return READ_OK;
}

static enum read_status judge(enum input_format *out, struct reader *reader, bool is_data,
                              GError **error) {
    g_autoptr(GString) first = g_string_new(NULL);
    struct lines lines = {.text = first};
    const enum read_status status =
        lines_next(&lines, reader, is_data ? RECORD_LINE : RECORD_COMMAND, error);
    if (status != READ_OK) {
        return status;
    }
    /* Excel's way to name the separator, which --failed uses to mark a table. */
    if (g_strv_contains((const char *const[]){"sep=,", "sep=;", "sep=\t", "sep=", NULL},
                        first->str)) {
        *out = INPUT_CSV;
        return READ_OK;
    }
    /* Even a broken object: it must be reported as such, and never reach a shell. */
    if (opens_with(first->str, '{', "\"'}")) {
        *out = INPUT_JSONL;
        return READ_OK;
    }
    if (is_json_document(first->str)) {
        return refuse_document(is_data ? "lines" : "commands", error);
    }
    *out = INPUT_LINES;
    return is_data ? READ_OK : tell_urls_from_commands(out, &lines, reader, error);
}

enum read_status detect_by_content(enum input_format *out, struct reader *reader, bool is_data,
                                   GError **error) {
    /* A file's name may look like anything. */
    if (is_data && reader_is_nul_separated(reader)) {
        *out = INPUT_LINES;
        return READ_OK;
    }
    reader_mark(reader);
    const enum read_status status = judge(out, reader, is_data, error);
    reader_rewind(reader);
    return status;
}

enum read_status detect_check_jsonl(struct reader *reader, GError **error) {
    g_autoptr(GString) first = g_string_new(NULL);
    reader_mark(reader);
    const enum read_status status =
        lines_next(&(struct lines){.text = first}, reader, RECORD_OBJECT, error);
    reader_rewind(reader);
    if (status == READ_OK && is_json_document(first->str)) {
        return refuse_document(NULL, error);
    }
    return status == READ_TOO_LONG ? READ_OK : status;
}
