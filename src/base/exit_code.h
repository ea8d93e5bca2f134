/** How a child ended, as one number. */
#pragma once

#include <sys/wait.h>

/** From a status of waitpid(), as a shell has it: 128 plus the number of a signal that ended it. */
static inline int exit_code_of(int wait_status) {
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}
