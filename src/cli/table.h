/** Every option, once: the parser, the config file, --help, the manual and completions read it. */
#pragma once

#include "cli/commands.h"
#include "cli/value.h"

struct option_spec {
    const char *heading;     /**< Set on the first row of each group. */
    const char *name;        /**< Without the dashes. NULL ends the table. */
    const char *placeholder; /**< Stands for the value in help; NULL for a flag. */
    unsigned purposes;       /**< Of enum purpose: see table_applies(). */
    char letter;             /**< Of the short form, or 0. */

    /* Both are set by one of the macros in value.h. */
    const struct value_kind *kind; /**< NULL for an option that the parser itself acts on. */
    size_t offset;                 /**< Into struct options. */

    const char *fallback; /**< The default, as it would be typed. */
    const char *variable; /**< The environment variable that also sets it. */
    const char *rival;    /**< An option that it excludes; only one of the two rows says so. */
    const char *needs;    /**< "a|b": on the command line it is an error without one of these. */
    bool once;            /**< A second use is an error, where otherwise the last one wins. */
    bool may_be_empty;
    bool is_template;   /**< In a list run; for other commands it is literal. */
    bool takes_at_file; /**< The value may be @FILE. */
    bool is_written;    /**< It names a file that the run overwrites. */
    bool not_in_config;

    const char *summary; /**< One line of --help: plain text with no full stop. */
    const char *details; /**< Sentences that the manual adds. */
};

extern const struct option_spec table[];

/** Whether `command` takes `option`. */
bool table_applies(const struct option_spec *option, enum command command);

/** The option of that name or letter, or NULL. */
const struct option_spec *table_find(const char *name);
const struct option_spec *table_find_letter(char letter);

/** The name that `typed` was probably meant to be, or NULL. */
const char *table_suggest(const char *typed);
