/** --dry-run: print the jobs and how long the declared limits would make them take. */
#pragma once

#include "app/commands.h"

command_fn dry_run;
