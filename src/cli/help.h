/** The text of --help and --version. Free each `char *` with g_free. */
#pragma once

#include "cli/table.h"

char *help_text(enum command command);
char *help_version(void);

/** What to call a command in a sentence. */
const char *help_command_name(enum command command);

/** Such as "a list run, wait and exec". */
char *help_commands_taking(const struct option_spec *option);
