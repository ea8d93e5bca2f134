#include "cli/generate/generate.h"

#include "cli/help.h"

#include <stdio.h>

/* Print `text` so that roff keeps every character as it is, between two pieces of roff. */
static void print_text(const char *before, const char *text, const char *after) {
    fputs(before, stdout);
    for (const char *at = text; *at; at++) {
        if (*at == '-') {
            fputs("\\-", stdout);
        } else if (*at == '\\' || *at == '~' || *at == '\'' || (at == text && *at == '.')) {
            printf("\\[u%04X]", (unsigned)*at);
        } else {
            putchar(*at);
        }
    }
    fputs(after, stdout);
}

void generate_synopsis(void) {
    for (enum command command = 0; command < COMMAND_COUNT; command++) {
        const struct command_spec *spec = &commands[command];
        printf("\\fBratelim%s%s\\fR", spec->name ? " " : "", spec->name ? spec->name : "");
        print_text(" ", spec->usage, "\n");
    }
}

static bool is_for_all(const struct option_spec *option) {
    for (enum command command = 0; command < COMMAND_COUNT; command++) {
        if (!table_applies(option, command)) {
            return false;
        }
    }
    return true;
}

static void print_option(const struct option_spec *option) {
    puts(".TP");
    if (option->letter) {
        printf("\\fB\\-%c\\fR, ", option->letter);
    }
    print_text("\\fB\\-\\-", option->name, "\\fR");
    if (option->placeholder) {
        print_text(" \\fI", option->placeholder, "\\fR");
    }
    print_text("\n", option->summary, ".\n");
    if (option->details) {
        print_text("", option->details, "\n");
    }
    if (option->fallback) {
        print_text("Default: \\fB", option->fallback, "\\fR.\n");
    }
    if (option->kind && option->kind->repeats) {
        puts("Repeatable.");
    }
    if (!is_for_all(option)) {
        g_autofree char *users = help_commands_taking(option);
        print_text("For ", users, ".\n");
    }
}

void generate_options(void) {
    for (const struct option_spec *option = table; option->name; option++) {
        if (option->heading) {
            print_text(".SS ", option->heading, "\n");
        }
        print_option(option);
    }
}
