/**
 * The keys in use, up to --max-keys. A key leaves only once all its quota is back, so a flood of
 * new keys is turned away and pushes nobody out. The counting itself is in the store.
 */
#pragma once

#include "base/heap.h"
#include "base/usec.h"

#include <glib.h>

struct roster_entry {
    usec idle_at;
    uint32_t place; /**< In the roster's `by_idle_time`. */
    uint32_t checks;
    char key[];
};

struct roster {
    GHashTable *entries; /**< By key. */
    struct heap by_idle_time;
};

void roster_init(struct roster *roster);
void roster_clear(struct roster *roster);

int64_t roster_count(const struct roster *roster);

/** Keep `key` until roster_release(). NULL if it is new and there are `most` keys already. */
struct roster_entry *roster_take(struct roster *roster, const char *key, int64_t most, usec now);

/** A check is over, and has found the key in use until `idle_at`; 0 if it found nothing. */
void roster_release(struct roster *roster, struct roster_entry *entry, usec idle_at, usec now);

/** Drop some of the idle keys. Returns when the next is idle, or USEC_NEVER. */
usec roster_sweep(struct roster *roster, usec now);
