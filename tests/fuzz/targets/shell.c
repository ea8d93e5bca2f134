/* A command line, which is looked at and never run. */
#include "../fuzz.h"
#include "exec/plain_line.h"
#include "input/shell_line.h"
#include "output/escape.h"

#include <string.h>

/* As a continued line grows, going on from the last scan gives what a fresh one would. */
static void check_comment(const char *text) {
    g_auto(GStrv) pieces = g_strsplit(text, "\n", 8);
    g_autoptr(GString) line = g_string_new(NULL);
    size_t scanned = 0;
    bool has_comment = false;
    for (char **piece = pieces; *piece && !strchr(*piece, '\n') && !has_comment; piece++) {
        g_string_append_printf(line, "%s\\", *piece);
        has_comment = shell_line_has_comment(line->str, &scanned);
        g_assert_true(shell_line_has_comment(line->str, &(size_t){0}) == has_comment);
        g_string_truncate(line, line->len - 1);
    }
}

static void check_quoting(const char *word) {
    g_autoptr(GString) line = g_string_new("/bin/echo ");
    escape_word(line, word);
    g_auto(GStrv) words = NULL;
    g_assert_true(g_shell_parse_argv(line->str, NULL, &words, NULL));
    g_assert_cmpuint(g_strv_length(words), ==, 2);
    g_assert_cmpstr(words[1], ==, word);
    g_assert_cmpint(shell_line_classify(line->str), ==, SHELL_LINE_COMMAND);
    g_assert_false(shell_line_has_comment(line->str, &(size_t){0}));
}

void fuzz_shell(const char *data, size_t size G_GNUC_UNUSED) {
    shell_line_classify(data);
    shell_line_starts_command(data);
    shell_line_starts_url(data);
    check_comment(data);
    check_quoting(data);
    g_auto(GStrv) words = plain_line_split(data);
    g_assert_true(!words || (words[0] && !shell_line_has_comment(data, &(size_t){0})));
}
