/** The one GError domain. Its codes say what kind of trouble it is; `main` picks the status. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define ERROR_DOMAIN (error_domain())

enum error_code {
    ERROR_USAGE, /**< Bad options, configuration or input; a rejected store password. */
    ERROR_STORE, /**< The store cannot be reached just now; trying again may help. */
    ERROR_STATE, /**< Stored state is damaged or of a newer format; trying again will not help. */
    ERROR_WRITE, /**< A local write failed. */
    ERROR_PIPE,  /**< The reader of our output has gone. */
};

GQuark error_domain(void);

/** Set `*error`, if `error` is not NULL. Returns false, to end the caller in one statement. */
bool error_set(GError **error, enum error_code code, const char *format, ...) G_GNUC_PRINTF(3, 4);
