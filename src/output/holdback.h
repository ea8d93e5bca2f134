/**
 * Records that wait their turn, found by their place in the output. A few megabytes stay in memory
 * and the rest share two scratch files, so neither memory nor descriptors grow with their number.
 */
#pragma once

#include "output/record.h"

struct holdback;

struct holdback *holdback_new(void);
void holdback_free(struct holdback *holdback);

/** Takes the record, even on failure (ERROR_WRITE). `place` is positive and not yet in use. */
bool holdback_put(struct holdback *holdback, int64_t place, struct record *record, GError **error);

/** Take out the record at `place`, or NULL if there is none. Fails with ERROR_WRITE. */
bool holdback_take(struct holdback *holdback, int64_t place, struct record **out, GError **error);

bool holdback_empty(const struct holdback *holdback);

/** Whether some records did not fit in memory. */
bool holdback_spilled(const struct holdback *holdback);
