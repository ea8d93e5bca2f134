#include "input/columns.h"

#include <string.h>

struct columns {
    char **names;
    char **loose_names;
    size_t count;
    GHashTable *found; /* The same few names are asked for on every row. */
};

static char *loose_spelling(const char *name) {
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autofree char *folded = g_utf8_casefold(valid, -1);
    return g_strstrip(g_strdelimit(g_utf8_normalize(folded, -1, G_NORMALIZE_NFKC), "_-", ' '));
}

struct columns *columns_new(const struct row *header) {
    struct columns *columns = g_new(struct columns, 1);
    columns->count = header->count;
    columns->names = g_new0(char *, columns->count + 1);
    columns->loose_names = g_new0(char *, columns->count + 1);
    for (size_t i = 0; i < columns->count; i++) {
        columns->names[i] = g_strstrip(g_utf8_make_valid(row_cell(header, i), -1));
        columns->loose_names[i] = loose_spelling(columns->names[i]);
    }
    columns->found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return columns;
}

void columns_free(struct columns *columns) {
    if (!columns) {
        return;
    }
    g_strfreev(columns->names);
    g_strfreev(columns->loose_names);
    g_hash_table_unref(columns->found);
    g_free(columns);
}

static int search(char *const *names, const char *wanted) {
    int found = COLUMN_MISSING;
    for (size_t i = 0; names[i]; i++) {
        if (strcmp(names[i], wanted) == 0) {
            found = found == COLUMN_MISSING ? (int)i : COLUMN_AMBIGUOUS;
        }
    }
    return found;
}

int columns_find(struct columns *columns, const char *name) {
    void *known = NULL;
    if (g_hash_table_lookup_extended(columns->found, name, NULL, &known)) {
        return GPOINTER_TO_INT(known);
    }
    int found = search(columns->names, name);
    if (found == COLUMN_MISSING) {
        g_autofree char *loose = loose_spelling(name);
        found = search(columns->loose_names, loose);
    }
    g_hash_table_insert(columns->found, g_strdup(name), GINT_TO_POINTER(found));
    return found;
}

const char *const *columns_names(const struct columns *columns) {
    return (const char *const *)columns->names;
}

size_t columns_count(const struct columns *columns) {
    return columns->count;
}
