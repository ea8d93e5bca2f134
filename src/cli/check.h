/** What must hold between options, and the fields that follow from several of them. */
#pragma once

#include "cli/options.h"

/** Check and complete `options`, once `settings` are applied to it. */
bool check_options(struct options *options, const GArray *settings, GError **error);
