/** Putting what was parsed to use, since a value that parses may still overflow a later sum. */
#pragma once

#include "limit/step.h"

#define STEPS_NOW ((usec)1800000000 * USEC_SECOND)
#define STEPS_ORIGIN "https://api.example.com"

/**
 * From STEPS_NOW on, report `reply` and ask for starts, as a client of a shared store would.
 * After each step the ledger must encode to bytes that can be read back.
 */
void steps_run(struct ledger *ledger, struct terms terms, struct reply reply);
