/** The parts of the manual and the completions that come from the tables. Each prints to stdout. */
#pragma once

#include "cli/table.h"

void generate_synopsis(void);
void generate_options(void);

void generate_bash(void);
void generate_zsh(void);
void generate_fish(void);
