/** The real program, run so that the shim's caller cannot tell the two apart. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/** The shim's own exit statuses. */
enum {
    SHIM_NO_GATE = 69,
    SHIM_WRITE = 74,
    SHIM_DENIED = 75,
    SHIM_NOT_RUN = 126,
    SHIM_NOT_FOUND = 127
};

/** Print "ratelim: " and the message, and exit. */
_Noreturn void shim_fail(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/**
 * Each of `stdio` is -1 to share ours. Signals that are sent to us go to the child while it runs,
 * and it does not outlive us. There is one at a time.
 */
void child_start(const char *path, const char *const *argv, const int stdio[3]);

void child_kill(void);

/**
 * Have the kernel stop the child in each of its writes to this pipe, so that it can do nothing more
 * until what it wrote has been read; or, without `stops`, put an end to that.
 */
void child_stop_on_writes(int read_end, bool stops);

/** Returns once the child stands still or has ended. Until it is resumed, a signal ends us both. */
void child_pause(void);
void child_resume(void);

/** The status, as from waitpid(). */
int child_wait(void);

/** End this process as one with that status ended. */
_Noreturn void child_imitate(int wait_status);
