/** Reading the command line. */
#pragma once

#include "cli/options.h"

/**
 * Set the command, the files and what follows `--` in `options`, and add each option to
 * `settings`. At --help or --version it sets `answer` and reads no further.
 */
bool arguments_read(char *const *arguments, struct options *options, GArray *settings,
                    GError **error);
