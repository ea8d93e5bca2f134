/** A command whose arguments are templates. No value becomes shell text or an option. */
#pragma once

#include "job/template.h"

/**
 * One template for each of `command`, plus `{}` if none takes a value from the input. Refuses a
 * placeholder in the script of `sh -c` and the like, and quotes one in the command of `ssh`.
 * Free the array with g_ptr_array_unref.
 */
GPtrArray *template_argv_new(const char *const *command, bool spaced_names, GError **error);

/** As template_expand(). Free the result with g_strfreev. */
char **template_argv_expand(const GPtrArray *arguments, template_lookup *lookup, void *data,
                            GError **error);
