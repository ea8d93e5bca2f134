/** curl's config files: .curlrc, and what -K names. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct curl_config_line {
    const char *option; /**< With or without dashes. */
    const char *value;  /**< Unquoted; NULL if there is none. */
};

/** Cut the next option off `*text`, which is changed in place. False when none is left. */
bool curl_config_next(struct curl_config_line *out, char **text);

/** Append the line that gives `value`, which may be NULL, to `option`. */
void curl_config_append(GString *text, const char *option, const char *value);

/** The .curlrc that curl would read, or NULL. Free it with g_free. */
char *curl_config_find_curlrc(void);
