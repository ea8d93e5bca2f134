/** Programs that run some of their arguments as code. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum code_kind {
    CODE_NONE,
    CODE_SCRIPT, /**< One argument, as after `su -c` or `perl -e`. */
    CODE_JOINED, /**< All the rest, which are joined by spaces for a shell, as by ssh. */
};

struct code {
    enum code_kind kind;
    const char *program;
    size_t index; /**< Of the first argument that is code. */
};

/** Look at the program of a command, past any such as env and sudo. `words` ends in NULL. */
struct code interpreter_find_code(const char *const *words);

/** Whether the last part of this path names a shell. */
bool interpreter_is_shell(const char *path);

/** What a word would be to a shell that has read `line`. */
enum shell_spot {
    SPOT_WORD_START,
    SPOT_IN_WORD,
    SPOT_UNSAFE, /**< Quotes would not make it plain data, or might not. */
};

enum shell_spot interpreter_spot_after(const char *line);
