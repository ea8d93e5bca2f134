#include "exec/plain_line.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/*
 * Keywords and builtins, less those that a program of the same name stands in for: echo, false,
 * printf, test and true.
 */
static const char shell_words[] =
    " . : alias bg bind break builtin caller case cd command compgen complete compopt continue"
    " coproc declare dirs disown do done elif else enable esac eval exec exit export fc fg fi for"
    " function getopts hash help history if in jobs kill let local logout mapfile popd pushd pwd"
    " read readarray readonly return select set shift shopt source suspend then time times trap"
    " type typeset ulimit umask unalias unset until wait while ";

static bool is_literal(char c) {
    return g_ascii_isalnum(c) || (unsigned char)c >= 0x80 || strchr(" \t%+,-./:=@_", c);
}

static bool has_only_literals(const char *line) {
    for (const char *at = line; *at; at++) {
        const char c = *at;
        if (c == '\'' || c == '"') {
            at += 1 + strcspn(at + 1, c == '"' ? "\"\\$`" : "'\\");
            if (*at != c) {
                return false;
            }
        } else if (!is_literal(c)) {
            return false;
        }
    }
    return true;
}

static bool names_a_program(const char *word) {
    if (strpbrk(word, "=%")) {
        return false;
    }
    if (strchr(word, '/')) {
        return true;
    }
    g_autofree char *spaced = g_strconcat(" ", word, " ", NULL);
    g_autofree char *exported_function = g_strconcat("BASH_FUNC_", word, "%%", NULL);
    return !strstr(shell_words, spaced) && !g_getenv(exported_function);
}

char **plain_line_split(const char *line) {
    g_auto(GStrv) words = NULL;
    if (has_only_literals(line) && g_shell_parse_argv(line, NULL, &words, NULL) &&
        names_a_program(words[0])) {
        return g_steal_pointer(&words);
    }
    return NULL;
}
