/** How often each 64-bit hash has been met, in bounded memory: the rest is in a temporary file. */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct tally;

struct tally *tally_new(void);
void tally_free(struct tally *tally);

/** Count it, and return its count; or 0 with ERROR_WRITE. */
int64_t tally_add(struct tally *tally, int64_t hash, GError **error);

/** In place of counting: return the `value` that `hash` first came with. Fails likewise. */
int64_t tally_keep_first(struct tally *tally, int64_t hash, int64_t value, GError **error);
