/*
 * Not getopt_long(): it takes any abbreviation, which each new option could break, and it cannot
 * tell the files from what follows `--`.
 */
#include "cli/arguments.h"

#include "cli/help.h"
#include "cli/settings.h"

#include <string.h>

struct reader {
    char *const *next;
    struct options *options;
    GArray *settings;
};

static const char *keep(const struct reader *reader, const char *text) {
    return value_keep(reader->options->memory, g_strdup(text));
}

static bool fail_misplaced(const struct option_spec *option, enum command command, GError **error) {
    g_autofree char *users = help_commands_taking(option);
    return error_set(error, ERROR_USAGE, "--%s is not for %s; it is for %s", option->name,
                     help_command_name(command), users);
}

/* `value` is what was attached to the option, if anything. */
static bool take_option(struct reader *reader, const struct option_spec *option, const char *value,
                        GError **error) {
    struct options *options = reader->options;
    if (!table_applies(option, options->command)) {
        return fail_misplaced(option, options->command, error);
    }
    if (!option->kind) {
        const bool help = strcmp(option->name, "help") == 0;
        options->answer =
            value_keep(options->memory, help ? help_text(options->command) : help_version());
        return true;
    }
    if (!value && option->placeholder) {
        if (!*reader->next) {
            return error_set(error, ERROR_USAGE, "--%s needs a value", option->name);
        }
        value = *reader->next++;
    }
    const struct setting setting = {
        .option = option, .text = keep(reader, value ? value : "true"), .source = SOURCE_ARGUMENTS};
    g_array_append_val(reader->settings, setting);
    return true;
}

/* `word` is what follows the two dashes. */
static bool take_long(struct reader *reader, const char *word, GError **error) {
    /* A message shows no more than the name, even if a quoted value came in the same word. */
    const size_t length = strcspn(word, "= :");
    g_autofree char *name = g_strndup(word, length);
    const struct option_spec *option = table_find(name);
    if (option && word[length] && word[length] != '=') {
        return error_set(error, ERROR_USAGE, "--%s: give its value as the next argument", name);
    }
    if (option) {
        return take_option(reader, option, word[length] ? word + length + 1 : NULL, error);
    }
    const char *meant = table_suggest(name);
    if (meant) {
        return error_set(error, ERROR_USAGE, "unknown option --%s (did you mean --%s?)", name,
                         meant);
    }
    return error_set(error, ERROR_USAGE, "unknown option --%.32s; see ratelim --help", name);
}

/* `word` is what follows the dash: flags, then perhaps one option with its value. */
static bool take_letters(struct reader *reader, const char *word, GError **error) {
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    if (table_find(name)) {
        return error_set(error, ERROR_USAGE, "unknown option -%s (did you mean --%s?)", name, name);
    }
    for (const char *at = word; *at; at++) {
        const struct option_spec *option = table_find_letter(*at);
        if (!option) {
            return error_set(error, ERROR_USAGE, "unknown option -%c; see ratelim --help",
                             g_ascii_isgraph(*at) ? *at : '?');
        }
        if (option->placeholder) {
            return take_option(reader, option, at[1] ? at + 1 : NULL, error);
        }
        if (!take_option(reader, option, NULL, error)) {
            return false;
        }
    }
    return true;
}

static bool check_file(const char *word, enum command command, GError **error) {
    const struct command_spec *spec = &commands[command];
    if (!spec->takes_files) {
        return error_set(error, ERROR_USAGE, "stray argument; the usage is: ratelim %s %s",
                         spec->name, spec->usage);
    }
    const char *meant = command == COMMAND_RUN ? commands_suggest(word) : NULL;
    if (!meant || strpbrk(word, "./") || g_file_test(word, G_FILE_TEST_EXISTS)) {
        return true;
    }
    if (strcmp(word, meant) == 0) {
        return error_set(error, ERROR_USAGE, "put the command first: ratelim %s %s", meant,
                         commands[commands_find(meant)].usage);
    }
    return error_set(error, ERROR_USAGE, "%s: no such command or file (did you mean %s?)", word,
                     meant);
}

/* `words` is NULL if there was no `--`. */
static bool take_child(const struct reader *reader, char *const *words, GError **error) {
    struct options *options = reader->options;
    const struct command_spec *spec = &commands[options->command];
    const guint count = words ? g_strv_length((char **)words) : 0;
    if (words && spec->child == CHILD_NEVER) {
        return error_set(error, ERROR_USAGE, "%s runs no command; ratelim exec does", spec->name);
    }
    if (count == 0) {
        return (!words && spec->child != CHILD_REQUIRED) ||
               error_set(error, ERROR_USAGE, "give a command after --");
    }
    options->input.command = value_keep(options->memory, g_new0(const char *, count + 1));
    for (guint i = 0; i < count; i++) {
        options->input.command[i] = keep(reader, words[i]);
    }
    return true;
}

bool arguments_read(char *const *arguments, struct options *options, GArray *settings,
                    GError **error) {
    options->command = commands_find(arguments[0]);
    struct reader reader = {arguments + (options->command != COMMAND_RUN), options, settings};
    const char **files =
        value_keep(options->memory, g_new0(const char *, g_strv_length((char **)arguments) + 1));
    size_t file_count = 0;

    while (*reader.next && strcmp(*reader.next, "--") != 0) {
        const char *word = *reader.next++;
        bool ok = false;
        if (word[0] != '-' || !word[1]) {
            ok = check_file(word, options->command, error);
            files[file_count++] = keep(&reader, word);
            options->input.files = files;
        } else if (word[1] == '-') {
            ok = take_long(&reader, word + 2, error);
        } else {
            ok = take_letters(&reader, word + 1, error);
        }
        if (!ok || options->answer) {
            return ok;
        }
    }
    return take_child(&reader, *reader.next ? reader.next + 1 : NULL, error);
}
