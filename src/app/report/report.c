/* ratelim report: an events file as a page. */
#include "app/commands.h"
#include "output/report/page.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* An event may carry a whole record, and escapes make that longer. */
#define LINE_MAX_MIB 128

static void take_line(struct digest *digest, GString *line) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    if (g_str_has_prefix(line->str, byte_order_mark)) {
        g_string_erase(line, 0, (gssize)strlen(byte_order_mark));
    }
    if (strspn(line->str, " \t\r") < line->len) {
        digest_add_line(digest, line->str, line->len);
    }
    g_string_truncate(line, 0);
}

static bool read_events(struct digest *digest, FILE *file, const char *name, GError **error) {
    g_autoptr(GString) line = g_string_new(NULL);
    for (int c = getc_unlocked(file); c != EOF; c = getc_unlocked(file)) {
        if (c == '\n') {
            take_line(digest, line);
        } else if (g_string_append_c(line, (char)c)->len > (size_t)LINE_MAX_MIB << 20) {
            return error_set(error, ERROR_USAGE, "%s: a line is longer than %d MiB", name,
                             LINE_MAX_MIB);
        }
    }
    if (ferror(file)) {
        return error_set(error, ERROR_USAGE, "cannot read %s: %s", name, g_strerror(errno));
    }
    take_line(digest, line);
    return digest->events > 0 ||
           error_set(error, ERROR_USAGE,
                     "%s holds no events; a run writes them, one to a line, with --events FILE",
                     name);
}

static bool report_on(FILE *file, const char *name, GError **error) {
    struct digest *digest = digest_new();
    const bool is_read = read_events(digest, file, name, error);
    if (is_read) {
        g_autoptr(GString) page = g_string_new(NULL);
        g_autofree char *title = g_path_get_basename(name);
        page_write(page, digest, title);
        fwrite(page->str, 1, page->len, stdout);
    }
    digest_free(digest);
    return is_read;
}

int command_report(struct event_base *base G_GNUC_UNUSED, const struct options *options,
                   GError **error) {
    const char *const *files = options->input.files;
    if (!files || !files[0] || files[1]) {
        error_set(error, ERROR_USAGE, "report takes one file that --events wrote, or - for stdin");
        return EXIT_USAGE;
    }
    if (strcmp(files[0], "-") == 0) {
        return report_on(stdin, "standard input", error) ? EXIT_DONE : EXIT_USAGE;
    }
    FILE *file = fopen(files[0], "re");
    if (!file) {
        error_set(error, ERROR_USAGE, "cannot read %s: %s", files[0], g_strerror(errno));
        return EXIT_USAGE;
    }
    const bool is_done = report_on(file, files[0], error);
    fclose(file);
    return is_done ? EXIT_DONE : EXIT_USAGE;
}
