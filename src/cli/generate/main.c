/* A filter for the build: copies its input, replacing each line such as @OPTIONS@ by that part. */
#include "cli/generate/generate.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *line;
    void (*print)(void);
} parts[] = {
    {"@SYNOPSIS@\n", generate_synopsis}, {"@OPTIONS@\n", generate_options},
    {"@BASH@\n", generate_bash},         {"@ZSH@\n", generate_zsh},
    {"@FISH@\n", generate_fish},
};

static void expand(const char *line) {
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (strcmp(line, parts[i].line) == 0) {
            parts[i].print();
            return;
        }
    }
    fputs(line, stdout);
}

int main(void) {
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) > 0) {
        expand(line);
    }
    free(line);
    return ferror(stdin) || ferror(stdout) || fclose(stdout) != 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
