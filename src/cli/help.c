#include "cli/help.h"

#include <string.h>

#define SUMMARY_COLUMN 30
#define WIDTH 80

const char *help_command_name(enum command command) {
    return commands[command].name ? commands[command].name : "a list run";
}

char *help_commands_taking(const struct option_spec *option) {
    GString *text = g_string_new(NULL);
    gssize last_comma = -1;
    for (enum command command = 0; command < COMMAND_COUNT; command++) {
        if (!table_applies(option, command)) {
            continue;
        }
        if (text->len > 0) {
            last_comma = (gssize)text->len;
            g_string_append(text, ", ");
        }
        g_string_append(text, help_command_name(command));
    }
    if (last_comma >= 0) {
        g_string_insert(g_string_erase(text, last_comma, 1), last_comma, " and");
    }
    return g_string_free(text, FALSE);
}

static void add_option(GString *text, const struct option_spec *option) {
    const size_t start = text->len;
    if (option->letter) {
        g_string_append_printf(text, "  -%c, --%s", option->letter, option->name);
    } else {
        g_string_append_printf(text, "      --%s", option->name);
    }
    if (option->placeholder) {
        g_string_append_printf(text, " %s", option->placeholder);
    }
    int used = (int)(text->len - start);
    if (used + 2 > SUMMARY_COLUMN) {
        g_string_append_c(text, '\n');
        used = 0;
    }
    g_string_append_printf(text, "%*s%s", SUMMARY_COLUMN - used, "", option->summary);
    if (option->fallback) {
        g_autofree char *note = g_strdup_printf(" (default %s)", option->fallback);
        if (SUMMARY_COLUMN + strlen(option->summary) + strlen(note) > WIDTH) {
            g_string_append_printf(text, "\n%*s", SUMMARY_COLUMN - 1, "");
        }
        g_string_append(text, note);
    }
    g_string_append_c(text, '\n');
}

static void add_commands(GString *text) {
    g_string_append(text, "\nCommands, each with its own --help:\n");
    for (enum command command = 0; command < COMMAND_COUNT; command++) {
        if (commands[command].name) {
            g_string_append_printf(text, "  %-8s%s\n", commands[command].name,
                                   commands[command].summary);
        }
    }
}

char *help_text(enum command command) {
    const struct command_spec *spec = &commands[command];
    GString *text = g_string_new("Usage: ratelim ");
    if (spec->name) {
        g_string_append_printf(text, "%s ", spec->name);
    }
    g_string_append_printf(text, "%s\n%s.\n\n  %s\n", spec->usage, spec->summary, spec->example);
    if (command == COMMAND_RUN) {
        add_commands(text);
    }

    const char *heading = NULL;
    for (const struct option_spec *option = table; option->name; option++) {
        heading = option->heading ? option->heading : heading;
        if (!table_applies(option, command)) {
            continue;
        }
        if (heading) {
            g_string_append_printf(text, "\n%s:\n", heading);
            heading = NULL;
        }
        add_option(text, option);
    }
    g_string_append(text,
                    "\nA DURATION is 250ms, 1.5s, 10m or 1h30m. For more, see man ratelim.\n");
    return g_string_free(text, FALSE);
}

char *help_version(void) {
    return g_strdup(PACKAGE_STRING "\n");
}
