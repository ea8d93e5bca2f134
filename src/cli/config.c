/* Not GKeyFile: it keeps neither line numbers nor repeated keys. */
#include "cli/config.h"

#include "cli/text_file.h"

#include <string.h>

struct entry {
    const char *profile; /* NULL above the first section. */
    struct setting setting;
};

struct config {
    GArray *entries;
    GPtrArray *memory;
    const char *home;
    const char *profile; /* The section being read. */
};

static bool is_blank_or_comment(const char *text) {
    text += strspn(text, " \t");
    return !*text || *text == '#' || *text == ';';
}

/* The space before a `#` or `;`, or NULL. */
static const char *find_comment(const char *text) {
    for (const char *at = text; *at; at++) {
        if (g_ascii_isspace(at[0]) && (at[1] == '#' || at[1] == ';')) {
            return at;
        }
    }
    return NULL;
}

/* `text` is all that follows the `=`. */
static char *read_value(const struct option_spec *option, const char *text, GError **error) {
    const char *start = text + strspn(text, " \t");
    const char *close = *start == '"' || *start == '\'' ? strchr(start + 1, *start) : NULL;
    if (close && is_blank_or_comment(close + 1)) {
        return g_strndup(start + 1, (size_t)(close - start - 1));
    }
    const char *comment = find_comment(text);
    if (comment && option->kind->free_form) {
        error_set(error, ERROR_USAGE,
                  "%s: the %c may start a comment or be part of the value; put the value in quotes",
                  option->name, comment[1]);
        return NULL;
    }
    return g_strstrip(comment ? g_strndup(text, (size_t)(comment - text)) : g_strdup(text));
}

/* No shell has seen the file, so `~/x` and `@~/x` are ours to expand. */
static const char *expand_home(const struct config *config, const struct option_spec *option,
                               const char *value) {
    const bool at_file = option->takes_at_file && *value == '@';
    const char *path = value + at_file;
    if (!config->home || !(at_file || option->kind->is_path) || !g_str_has_prefix(path, "~/")) {
        return value;
    }
    return value_keep(config->memory,
                      g_strconcat(at_file ? "@" : "", config->home, path + 1, NULL));
}

static const struct option_spec *find_key(const char *key, bool has_value, GError **error) {
    g_autofree char *name = g_strdelimit(g_ascii_strdown(key + strspn(key, "-"), -1), "_", '-');
    const struct option_spec *option = table_find(name);
    if (option) {
        return option;
    }
    /* What does not look like a key may be a pasted secret, so it is not repeated. */
    const char *meant = table_suggest(name);
    if (meant) {
        error_set(error, ERROR_USAGE, "unknown key \"%s\" (did you mean %s?)", key, meant);
    } else if (has_value && *name && strlen(name) <= 20 && !name[strspn(name, G_CSET_a_2_z "-")]) {
        error_set(error, ERROR_USAGE, "unknown key \"%s\"; keys are long options", key);
    } else {
        error_set(error, ERROR_USAGE, "unknown key; write a long option, as in rate = 20/s");
    }
    return NULL;
}

static bool read_setting(struct config *config, const char *line, const char *place,
                         GError **error) {
    const size_t length = strcspn(line, "=: \t");
    const char *rest = line + length + strspn(line + length, " \t");
    const bool has_value = *rest == '=' || *rest == ':';
    g_autofree char *key = g_strndup(line, length);
    const struct option_spec *option = find_key(key, has_value, error);
    if (!option) {
        return false;
    }
    if (option->not_in_config) {
        return error_set(error, ERROR_USAGE, "%s is for the command line only", option->name);
    }
    if (config->profile && strcmp(option->name, "id") == 0) {
        return error_set(error, ERROR_USAGE, "a section's name is its id; move id above them all");
    }
    if (!has_value && (option->placeholder || !is_blank_or_comment(rest))) {
        return error_set(error, ERROR_USAGE, "write %s = %s", option->name,
                         option->placeholder ? "VALUE" : "true");
    }
    char *value = has_value ? read_value(option, rest + 1, error) : g_strdup("true");
    if (!value) {
        return false;
    }
    const struct entry entry = {config->profile,
                                {option,
                                 expand_home(config, option, value_keep(config->memory, value)),
                                 config->profile ? SOURCE_PROFILE : SOURCE_CONFIG, place}};
    g_array_append_val(config->entries, entry);
    return true;
}

static bool read_section(struct config *config, const char *line, GError **error) {
    const char *close = strchr(line, ']');
    if (close && is_blank_or_comment(close + 1)) {
        char *name = g_strstrip(g_strndup(line + 1, (size_t)(close - line - 1)));
        config->profile = value_keep(config->memory, name);
        if (*name) {
            return true;
        }
    }
    return error_set(error, ERROR_USAGE, "write a section as [NAME], on a line of its own");
}

struct config *config_read(const char *path, const char *home, GPtrArray *memory, GError **error) {
    g_auto(GStrv) lines = text_file_lines(path, error);
    if (!lines) {
        return NULL;
    }
    struct config *config = g_new(struct config, 1);
    *config = (struct config){g_array_new(FALSE, FALSE, sizeof(struct entry)), memory, home, NULL};
    for (guint n = 0; lines[n]; n++) {
        if (is_blank_or_comment(lines[n])) {
            continue;
        }
        const char *place = value_keep(memory, g_strdup_printf("%s:%u", path, n + 1));
        if (!(*lines[n] == '[' ? read_section(config, lines[n], error)
                               : read_setting(config, lines[n], place, error))) {
            g_prefix_error(error, "%s: ", place);
            config_free(config);
            return NULL;
        }
    }
    return config;
}

void config_free(struct config *config) {
    g_array_unref(config->entries);
    g_free(config);
}

GPtrArray *config_profiles(const struct config *config) {
    GPtrArray *names = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < config->entries->len; i++) {
        char *name = (char *)g_array_index(config->entries, struct entry, i).profile;
        if (name && g_hash_table_add(seen, name)) {
            g_ptr_array_add(names, name);
        }
    }
    return names;
}

bool config_select(const struct config *config, const char *id, enum command command,
                   GArray *settings, GError **error) {
    const struct entry *near_miss = NULL;
    bool found = false;
    for (guint i = 0; i < config->entries->len; i++) {
        const struct entry *entry = &g_array_index(config->entries, struct entry, i);
        if (g_strcmp0(entry->profile, id) == 0) {
            found = true;
            if (table_applies(entry->setting.option, command)) {
                g_array_append_val(settings, entry->setting);
            }
        } else if (!near_miss && id && entry->profile && !g_ascii_strcasecmp(entry->profile, id)) {
            near_miss = entry;
        }
    }
    /* Going on would run without the limits that the user believes are set. */
    return found || !near_miss ||
           error_set(error, ERROR_USAGE, "%s: [%s] differs from the id \"%s\" only in letter case",
                     near_miss->setting.place, near_miss->profile, id);
}
