#include "cli/suggest.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define WORD_MAX 32

/* How many insertions, deletions, replacements and swaps of neighbours turn `a` into `b`. */
static size_t edit_distance(const char *a, const char *b) {
    const size_t rows = strlen(a);
    const size_t columns = strlen(b);
    size_t edits[WORD_MAX + 1][WORD_MAX + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t least = i + j;
            if (i > 0 && j > 0) {
                least = MIN(edits[i - 1][j], edits[i][j - 1]) + 1;
                least = MIN(least, edits[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                least = MIN(least, edits[i - 2][j - 2] + 1);
            }
            edits[i][j] = least;
        }
    }
    return edits[rows][columns];
}

void suggest_consider(struct suggestion *best, const char *typed, const char *name) {
    const size_t length = strlen(typed);
    if (length < 2 || length > WORD_MAX || strlen(name) > WORD_MAX) {
        return;
    }
    g_autofree char *word = g_ascii_strdown(typed, -1);
    const size_t distance = edit_distance(word, name);
    const bool close = distance <= (length + 2) / 3 || (length >= 3 && strstr(name, word));
    if (close && (!best->name || distance < best->distance)) {
        *best = (struct suggestion){name, distance};
    }
}
