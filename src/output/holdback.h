/**
 * Printouts that wait their turn, found by their place in the output. A few megabytes stay in
 * memory and the rest share two scratch files, so neither memory nor descriptors grow with their
 * number.
 */
#pragma once

#include "output/printout.h"

struct holdback;

struct holdback *holdback_new(void);
void holdback_free(struct holdback *holdback);

/** Takes the printout, even on failure (ERROR_WRITE). `place` is positive and not yet in use. */
bool holdback_put(struct holdback *holdback, int64_t place, struct printout *printout,
                  GError **error);

/** Take out the printout at `place`, or NULL if there is none. Fails with ERROR_WRITE. */
bool holdback_take(struct holdback *holdback, int64_t place, struct printout **out, GError **error);

bool holdback_empty(const struct holdback *holdback);

/** Whether some printouts did not fit in memory. */
bool holdback_spilled(const struct holdback *holdback);
