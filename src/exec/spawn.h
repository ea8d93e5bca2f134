/** Starting a child process in a clean state, as cheaply as the system allows. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

/** What all children of this process need undone. All zeros is ready for use. */
struct spawner {
    bool surveyed;
    sigset_t altered; /**< The signals that were caught or ignored at the first spawn. */
};

/**
 * Run `argv`, found on PATH, in a process group of its own, with default signal handling and no
 * descriptors but `stdio`. Each of those is above 2, or -1 to share ours. The caller reaps it.
 * Returns -1 and sets errno if the program could not be started; no child is left then.
 */
pid_t spawn_process(struct spawner *spawner, const char *const *argv, const int stdio[3]);
