/** Which settings apply to the route that `serve` makes of a profile. */
#pragma once

#include "cli/settings.h"

/**
 * Drop the limits of the command line, which are for /check alone, and let the profile's way of
 * keying and refusing win. Returns false for a profile that only a list can use.
 */
bool route_rank_settings(GArray *settings);
