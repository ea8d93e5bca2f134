/** Taking credentials out of text that is about to be shown or stored. */
#pragma once

#include <stdbool.h>

/** Whether a header, query parameter, option or variable of this name suggests a credential. */
bool redact_is_secret_name(const char *name);

/** If a variable's name and value both suggest a token, redact that value from now on. */
void redact_learn(const char *name, const char *value);

/** Call `visit` with the name of each variable that was learned. */
void redact_each_learned(void (*visit)(const char *name, void *data), void *data);

/** A copy of `url` with its userinfo and secret query values replaced. Free it with g_free. */
char *redact_url(const char *url);

/** The same for a command line or a message: URLs, headers, `-u`, assignments and the like. */
char *redact_text(const char *text);

/** The same for the arguments of a command, or for header lines. Free it with g_strfreev. */
char **redact_argv(char *const *argv);

/**
 * How to show a key that `template` made: as it is, or as "sha256:" and the start of its hash when
 * it may be a credential. `template` is NULL for a host, and "" for a literal key.
 */
char *redact_key(const char *key, const char *template);
