/** The numbers of a limit, in JSON and in messages, the same way in every command. */
#pragma once

#include "limit/step.h"

#include <jansson.h>

/** A wait that is worth telling the user of. */
#define LONG_WAIT (5 * USEC_SECOND)

/** Set `limit`, `remaining` and `reset_ms` (null if there is no limit), and a named `unit`. */
void figures_set_summary(json_t *object, const struct summary *summary);

/** Append the line of JSON that tells how an `instant` ask was answered. */
void figures_append_decision(GString *out, const struct ask *ask, usec now);

/** Append an amount, which is not negative, as a decimal number. */
void figures_append_amount(GString *out, amount quantity);

/** Set a string, of which bytes that are not UTF-8 are replaced. */
void figures_set_text(json_t *object, const char *name, const char *text);

/** Print one line on stdout. Takes `value`. */
void figures_print(json_t *value);

/** Such as "41m12s, until 15:00:00". Free it with g_free. */
char *figures_wait(usec wait);

/** Why something waits, such as "quota spent". */
const char *figures_cause(enum hold hold);
