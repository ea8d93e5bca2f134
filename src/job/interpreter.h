/** Programs that run some of their arguments as code. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum code_kind {
    CODE_NONE,
    CODE_SCRIPT,  /**< As after `su -c` or `perl -e`. */
    CODE_OPERAND, /**< Of a program like awk, whose script needs no option. Found as CODE_SCRIPT. */
    CODE_JOINED,  /**< All the rest, which are joined by spaces for a shell, as by ssh. */
};

struct code {
    enum code_kind kind;
    const char *program;
    size_t first; /**< The arguments that are code run from this one */
    size_t last;  /**< to this. There are none if it is the lower. */
};

/** Look at the program of a command, past any such as env and sudo. `words` ends in NULL. */
struct code interpreter_find_code(const char *const *words);

/** Which of the words the one at `shell` would run as a script; 0 if that is no shell with -c. */
size_t interpreter_find_shell_script(const char *const *words, size_t shell);

#define INTERPRETER_END_OF_OPTIONS " -- "

/** What a word would be to a shell that has read `line`. */
enum shell_spot {
    SPOT_OPTION, /**< Data, unless it starts with a dash. */
    SPOT_DATA,
    SPOT_UNSAFE, /**< Quotes would not make it plain data, or might not. */
};

enum shell_spot interpreter_spot_after(const char *line);
