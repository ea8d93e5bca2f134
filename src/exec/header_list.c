#include "exec/header_list.h"

#include <glib.h>
#include <string.h>

/* As strsep(), but blind to what is in quotes. */
static char *cut(char **text, char separator) {
    char *start = *text;
    bool quoted = false;
    for (char *at = start; *at; at++) {
        if (quoted && at[0] == '\\' && at[1]) {
            at++;
        } else if (*at == '"') {
            quoted = !quoted;
        } else if (*at == separator && !quoted) {
            *at = '\0';
            *text = at + 1;
            return start;
        }
    }
    *text = NULL;
    return start;
}

static char *unwrap(char *text) {
    const size_t length = strlen(g_strstrip(text));
    if (length < 2 || text[0] != '"' || text[length - 1] != '"') {
        return text;
    }
    text[length - 1] = '\0';
    return text + 1;
}

static void split_pair(char *text, const char **key, const char **value) {
    char *first = unwrap(cut(&text, '='));
    *key = text ? first : NULL;
    *value = text ? unwrap(text) : first;
}

bool header_list_next(struct header_item *out, char **text) {
    if (!*text) {
        return false;
    }
    char *rest = cut(text, ',');
    split_pair(cut(&rest, ';'), &out->key, &out->value);
    for (out->count = 0; rest && out->count < HEADER_LIST_PARAMETERS_MAX; out->count++) {
        split_pair(cut(&rest, ';'), &out->parameters[out->count].key,
                   &out->parameters[out->count].value);
    }
    return true;
}

const char *header_list_parameter(const struct header_item *item, const char *key) {
    for (size_t i = 0; i < item->count; i++) {
        if (item->parameters[i].key && g_ascii_strcasecmp(item->parameters[i].key, key) == 0) {
            return item->parameters[i].value;
        }
    }
    return NULL;
}
