/* ratelim report: an events file as a page. */
#include "app/commands.h"
#include "output/log.h"
#include "output/report/page.h"
#include "output/report/reading.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* An event may carry a whole record, and escapes make that longer. */
#define LINE_MAX_MIB 128

#define PROBLEMS_TOLD 10

struct report {
    const char *name;
    struct digest *digest;
    int64_t line_number;
    GPtrArray *problems; /* The first few, as messages. */
    bool is_damaged;     /* And not only cut off, as a file that is still growing is. */
};

static void take_line(struct report *report, GString *line, bool has_newline) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    if (g_str_has_prefix(line->str, byte_order_mark)) {
        g_string_erase(line, 0, (gssize)strlen(byte_order_mark));
    }
    report->line_number++;
    g_autoptr(GError) cause = NULL;
    if (strspn(line->str, " \t\r") < line->len &&
        !digest_add_line(report->digest, line->str, line->len, report->line_number, &cause)) {
        /* An editor may leave out the last newline. */
        const bool is_cut_off = !has_newline && !reading_is_json(line->str, line->len);
        report->is_damaged |= !is_cut_off;
        if (report->problems->len < PROBLEMS_TOLD) {
            g_ptr_array_add(
                report->problems,
                g_strdup_printf("%s:%" PRId64 ": left out: %s", report->name, report->line_number,
                                is_cut_off ? "the file ends in the middle of it" : cause->message));
        }
    }
    g_string_truncate(line, 0);
}

static bool read_events(struct report *report, FILE *file, GError **error) {
    g_autoptr(GString) line = g_string_new(NULL);
    for (int c = getc_unlocked(file); c != EOF; c = getc_unlocked(file)) {
        if (c == '\n') {
            take_line(report, line, true);
        } else if (g_string_append_c(line, (char)c)->len > (size_t)LINE_MAX_MIB << 20) {
            return error_set(error, ERROR_USAGE, "%s:%" PRId64 ": the line is longer than %d MiB",
                             report->name, report->line_number + 1, LINE_MAX_MIB);
        }
    }
    if (ferror(file)) {
        return error_set(error, ERROR_USAGE, "cannot read %s: %s", report->name, g_strerror(errno));
    }
    take_line(report, line, false);
    const char *first = report->digest->first_unreadable;
    return report->digest->events > 0 ||
           error_set(error, ERROR_USAGE,
                     "%s holds no events%s%s; a run writes them in UTF-8, one to a line, with "
                     "--events FILE",
                     report->name, first ? ": " : "", first ? first : "");
}

static void draw(const struct report *report) {
    for (guint i = 0; i < report->problems->len; i++) {
        log_directly(report->problems->pdata[i]);
    }
    const int64_t untold = report->digest->unreadable - report->problems->len;
    if (untold > 0) {
        g_autofree char *message =
            g_strdup_printf("%s: further lines left out: %" PRId64, report->name, untold);
        log_directly(message);
    }
    g_autoptr(GString) page = g_string_new(NULL);
    g_autofree char *title = g_path_get_basename(report->name);
    page_write(page, report->digest, title);
    fwrite(page->str, 1, page->len, stdout);
}

static int report_on(FILE *file, const char *name, GError **error) {
    g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func(g_free);
    struct report report = {.name = name, .digest = digest_new(), .problems = problems};
    const bool is_read = read_events(&report, file, error);
    if (is_read) {
        draw(&report);
    }
    digest_free(report.digest);
    return !is_read ? EXIT_USAGE : report.is_damaged ? EXIT_JOB_FAILED : EXIT_DONE;
}

int command_report(struct event_base *base G_GNUC_UNUSED, const struct options *options,
                   GError **error) {
    const char *const *files = options->input.files;
    if (!files || !files[0] || files[1]) {
        error_set(error, ERROR_USAGE, "report takes one file that --events wrote, or - for stdin");
        return EXIT_USAGE;
    }
    if (strcmp(files[0], "-") == 0) {
        return report_on(stdin, "standard input", error);
    }
    FILE *file = fopen(files[0], "re");
    if (!file) {
        error_set(error, ERROR_USAGE, "cannot read %s: %s", files[0], g_strerror(errno));
        return EXIT_USAGE;
    }
    const int status = report_on(file, files[0], error);
    fclose(file);
    return status;
}
