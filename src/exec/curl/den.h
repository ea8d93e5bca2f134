/**
 * The private folder of shims that goes first on a PATH. If it vanished while a script still ran,
 * the script would find the real curl and run unlimited. So a small process of its own removes it
 * once this process and all that hold the `tether` have gone, however they ended.
 */
#pragma once

#include "base/error.h"

#include <sys/types.h>

struct den {
    char *folder;
    char *path; /**< Our PATH, with the folder in front. */
    int tether; /**< Children that inherit it keep the folder; -1 after den_let_go(). */
    int slack;  /**< Readable once nothing holds the tether. */
    int owner;  /**< Held by this process alone. */
    pid_t sweeper;
};

/**
 * Shims for curl and for `programs`, which ends in NULL or is NULL. A call does not pass through
 * two folders with the same `limit`, unless that is NULL. Call den_close() even if this fails.
 */
bool den_open(struct den *den, const char *const *programs, const char *limit, GError **error);

/** Close our own copy of the tether. */
void den_let_go(struct den *den);

/** Unless a child still holds the tether, the folder is gone when this returns. */
void den_close(struct den *den);
