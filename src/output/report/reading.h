/** One line of an events file, read only if all that a report takes from it is as a run writes it.
 */
#pragma once

#include "output/watch/events.h"

#include <jansson.h>

/**
 * The event, with no member that is null, to be released with json_decref(). All its numbers are
 * reals. A failure names the field at fault, and quotes nothing.
 */
json_t *reading_parse(enum events_kind *kind, const char *line, size_t size, GError **error);

/** Whether the line is whole JSON, be it an event or not. */
bool reading_is_json(const char *line, size_t size);
