#include "cli/generate/generate.h"

#include <stdio.h>
#include <string.h>

/* The scripts call the list run, which has no name, "list". */
static const char *label(enum command command) {
    return commands[command].name ? commands[command].name : "list";
}

/* The words that may be the value, with spaces between; NULL unless it is a choice. */
static char *choices(const struct option_spec *option) {
    return option->kind == &value_choice ? g_strdelimit(g_strdup(option->placeholder), "|", ' ')
                                         : NULL;
}

static bool takes_path(const struct option_spec *option) {
    return option->kind && option->kind->is_path;
}

/* Print one word for any of the three shells. */
static void print_quoted(const char *text) {
    g_autofree char *quoted = g_shell_quote(text);
    printf(" %s", quoted);
}

static void print_command_names(void) {
    for (enum command command = 0; command < COMMAND_COUNT; command++) {
        if (commands[command].name) {
            printf(" %s", commands[command].name);
        }
    }
}

static void print_bash_value(const struct option_spec *option) {
    g_autofree char *words = choices(option);
    printf("    --%s", option->name);
    if (option->letter) {
        printf(" | -%c", option->letter);
    }
    if (words) {
        printf(") value=(-W '%s') ;;\n", words);
    } else {
        printf(") value=(%s) ;;\n", takes_path(option) ? "-f" : "-W ''");
    }
}

void generate_bash(void) {
    printf("    commands=(");
    print_command_names();
    puts(" )\n    case $command in");
    /* Backwards, since the list run is the pattern that matches everything. */
    for (int command = COMMAND_COUNT - 1; command >= 0; command--) {
        const struct command_spec *spec = &commands[command];
        printf("    %s) files=%s options=(", spec->name ? spec->name : "*",
               spec->takes_files ? "true" : "false");
        for (const struct option_spec *option = table; option->name; option++) {
            if (table_applies(option, (enum command)command)) {
                printf(" --%s", option->name);
            }
        }
        puts(" ) ;;");
    }
    puts("    esac\n    case $previous in");
    for (const struct option_spec *option = table; option->name; option++) {
        if (option->placeholder) {
            print_bash_value(option);
        }
    }
    puts("    esac");
}

static char *zsh_escape(const char *text) {
    GString *escaped = g_string_new(NULL);
    for (; *text; text++) {
        g_string_append_printf(escaped, "%s%c", strchr("[]:\\", *text) ? "\\" : "", *text);
    }
    return g_string_free(escaped, FALSE);
}

/* `joint` tells _arguments how a value may be attached to `name`. */
static void print_zsh_option(const struct option_spec *option, const char *name,
                             const char *joint) {
    g_autofree char *summary = zsh_escape(option->summary);
    g_autoptr(GString) spec = g_string_new(option->kind && option->kind->repeats ? "*" : "");
    g_string_append_printf(spec, "%s%s[%s]", name, option->placeholder ? joint : "", summary);
    if (option->placeholder) {
        g_autofree char *placeholder = zsh_escape(option->placeholder);
        g_autofree char *words = choices(option);
        g_string_append_printf(spec, ":%s:", placeholder);
        if (words) {
            g_string_append_printf(spec, "(%s)", words);
        } else {
            g_string_append(spec, takes_path(option) ? "_files" : " ");
        }
    }
    printf("   ");
    print_quoted(spec->str);
    putchar('\n');
}

void generate_zsh(void) {
    printf("names=(");
    for (enum command command = 0; command < COMMAND_COUNT; command++) {
        if (commands[command].name) {
            g_autofree char *entry =
                g_strconcat(commands[command].name, ":", commands[command].summary, NULL);
            print_quoted(entry);
        }
    }
    puts(" )\ncase $words[2] in");
    for (int command = COMMAND_COUNT - 1; command >= 0; command--) {
        const struct command_spec *spec = &commands[command];
        printf("%s) specs=(%s\n", spec->name ? spec->name : "*",
               spec->takes_files ? "'*:file:_files'" : "");
        for (const struct option_spec *option = table; option->name; option++) {
            if (!table_applies(option, (enum command)command)) {
                continue;
            }
            g_autofree char *name = g_strconcat("--", option->name, NULL);
            print_zsh_option(option, name, "=");
            if (option->letter) {
                print_zsh_option(option, (char[]){'-', option->letter, '\0'}, "+");
            }
        }
        puts(") ;;");
    }
    puts("esac");
}

static void print_fish_option(const struct option_spec *option) {
    printf("complete -c ratelim -n '__ratelim_is");
    for (enum command command = 0; command < COMMAND_COUNT; command++) {
        if (table_applies(option, command)) {
            printf(" %s", label(command));
        }
    }
    printf("' -l %s", option->name);
    if (option->letter) {
        printf(" -s %c", option->letter);
    }
    if (option->placeholder) {
        fputs(takes_path(option) ? " -rF" : " -x", stdout);
    }
    g_autofree char *words = choices(option);
    if (words) {
        printf(" -a '%s'", words);
    }
    printf(" -d");
    print_quoted(option->summary);
    putchar('\n');
}

void generate_fish(void) {
    printf("set -g __ratelim_commands");
    print_command_names();
    putchar('\n');
    for (enum command command = 0; command < COMMAND_COUNT; command++) {
        const struct command_spec *spec = &commands[command];
        if (spec->name) {
            printf("complete -c ratelim -n __ratelim_at_start -a %s -d", spec->name);
            print_quoted(spec->summary);
            putchar('\n');
        }
        if (!spec->takes_files) {
            printf("complete -c ratelim -n '__ratelim_is %s' -f\n", label(command));
        }
    }
    for (const struct option_spec *option = table; option->name; option++) {
        print_fish_option(option);
    }
}
