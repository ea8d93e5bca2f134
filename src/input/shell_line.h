/** Enough of the shell's grammar to tell a command from a line of a script, or from data. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum shell_line_kind {
    SHELL_LINE_COMMAND,
    SHELL_LINE_SETTING, /**< It only changes the shell itself: an assignment, cd, a function. */
    SHELL_LINE_OPEN,    /**< It leaves a quote, a block, a pipe or a here-document open. */
};

enum shell_line_kind shell_line_classify(const char *line);

/**
 * Whether the line ends in a comment, where a backslash does not continue it. `*scanned` starts at
 * 0, and saves going over the same words again as the line grows.
 */
bool shell_line_has_comment(const char *line, size_t *scanned);

/** Whether the first word is a program that exists, a builtin, an assignment or shell syntax. */
bool shell_line_starts_command(const char *line);

/** Whether the first word is a URL, with a scheme or as in example.com/a. */
bool shell_line_starts_url(const char *line);
