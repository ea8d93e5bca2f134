/** Reading the INI file: settings for every run, then a profile for each id. */
#pragma once

#include "cli/settings.h"

struct config;

/**
 * Check every line of the file, though not yet the values. `home` stands in for a leading `~` and
 * may be NULL. `memory` takes the strings of the settings. Fails with the file and line.
 */
struct config *config_read(const char *path, const char *home, GPtrArray *memory, GError **error);
void config_free(struct config *config);

/** The names of the profiles that set anything, each once. Only the array is the caller's. */
GPtrArray *config_profiles(const struct config *config);

/**
 * Add to `settings` those of the profile `id` that `command` takes. A NULL `id` selects the lines
 * above the first section. Fails if a profile differs from `id` only in letter case.
 */
bool config_select(const struct config *config, const char *id, enum command command,
                   GArray *settings, GError **error);
