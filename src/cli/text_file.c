#include "cli/text_file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define FILE_MAX ((size_t)1 << 20)
#define BOM "\xEF\xBB\xBF"
#define NO_BREAK_SPACE "\xC2\xA0"

/* Not g_file_get_contents(), which would read a list named by mistake, or /dev/zero, whole. */
static char *read_text(const char *path, GError **error) {
    FILE *file = fopen(path, "re");
    if (!file) {
        error_set(error, ERROR_USAGE, "%s: %s", path, g_strerror(errno));
        return NULL;
    }
    g_autofree char *text = g_malloc(FILE_MAX + 1);
    const size_t size = fread(text, 1, FILE_MAX + 1, file);
    const char *trouble = NULL;
    if (ferror(file)) {
        trouble = g_strerror(errno);
    } else if (size > FILE_MAX) {
        trouble = "larger than 1 MiB";
    } else if (memchr(text, 0, size)) {
        trouble = "UTF-16 or binary; save it as UTF-8";
    }
    fclose(file);
    if (trouble) {
        error_set(error, ERROR_USAGE, "%s: %s", path, trouble);
        return NULL;
    }
    return g_strndup(text, size);
}

/* Text copied from a web page has no-break spaces. Once a quote opens, they may be meant. */
static char *copy_line(const char *start, size_t length) {
    const size_t unquoted = strcspn(start, "\"'\r\n");
    GString *line = g_string_new_len(start, (gssize)unquoted);
    g_string_replace(line, NO_BREAK_SPACE, " ", 0);
    g_string_append_len(line, start + unquoted, (gssize)(length - unquoted));
    return g_strstrip(g_string_free(line, FALSE));
}

char **text_file_lines(const char *path, GError **error) {
    g_autofree char *text = read_text(path, error);
    if (!text) {
        return NULL;
    }
    GPtrArray *lines = g_ptr_array_new();
    for (const char *at = text; *at;) {
        /* On any line, for files that were joined with cat. */
        at += strncmp(at, BOM, strlen(BOM)) == 0 ? strlen(BOM) : 0;
        const size_t length = strcspn(at, "\r\n");
        char *line = copy_line(at, length);
        if (*line == '#') {
            *line = '\0';
        }
        g_ptr_array_add(lines, line);
        at += length;
        at += *at == '\r';
        at += *at == '\n';
    }
    g_ptr_array_add(lines, NULL);
    return (char **)g_ptr_array_free(lines, FALSE);
}
