/** A file as it was before an attempt, so that a refusal which curl saves there can be undone. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

struct keepsake {
    const char *path; /**< Borrowed; NULL if there is nothing to undo. */
    bool existed;
    struct stat before;
    int copy; /**< -1 if the file is only added to. */
};

/** `path` may be NULL. If curl only `appends` to the file, its contents need no copy. */
struct keepsake keepsake_take(const char *path, bool appends);
void keepsake_restore(const struct keepsake *keepsake);
void keepsake_drop(const struct keepsake *keepsake);
