/** How the process ends. */
#pragma once

#include "base/error.h"

enum exit_status {
    EXIT_DONE = 0,
    EXIT_JOB_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_STORE = 69,
    EXIT_WRITE = 74,
    EXIT_LATER = 75,      /**< Refused or out of time, so work is left. */
    EXIT_SIGNALLED = 128, /**< Plus the signal's number. */
};

int exit_status_of(const GError *error);
