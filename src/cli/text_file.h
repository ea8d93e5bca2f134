/** The lines of a small file that a person wrote: the config file, or the headers of -H @FILE. */
#pragma once

#include "base/error.h"

/**
 * Every line, without its BOM, ending and outer spaces; a `#` comment becomes an empty line.
 * Fails with ERROR_USAGE, naming the file, also when it is over 1 MiB. Free it with g_strfreev.
 */
char **text_file_lines(const char *path, GError **error);
