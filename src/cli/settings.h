/** What each source says about each option, as text, and which of them wins. */
#pragma once

#include "cli/table.h"

/** From the weakest to the strongest. */
enum source {
    SOURCE_NONE,
    SOURCE_CONFIG,
    SOURCE_PROFILE,
    SOURCE_ENVIRONMENT,
    SOURCE_ARGUMENTS,
    SOURCE_ROUTE, /**< What a profile says about its own route in serve. */
};

/** Its strings belong to the options' `memory`. */
struct setting {
    const struct option_spec *option;
    const char *text; /**< "true" for a bare flag. */
    enum source source;
    const char *place; /**< "FILE:LINE", if it comes from a file. */
};

/* Below, `settings` is an array of struct setting, in the order in which each source gave them. */

/** The last setting of the option `name` from the strongest source that has one, or NULL. */
const struct setting *settings_find(const GArray *settings, const char *name);

/** Fail with ERROR_USAGE, saying where `setting` is from and then `message`. */
bool settings_fail(const struct setting *setting, const char *message, GError **error);

/** Fail if some setting would have the run overwrite `path`, a file that options come from. */
bool settings_spare(const GArray *settings, const char *path, GError **error);

/** Drop the settings that lose, and put the defaults and then the winners into `options`. */
bool settings_apply(GArray *settings, struct options *options, GError **error);
