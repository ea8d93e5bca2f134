/**
 * One batch, applied to its ledgers. Every store runs this same step and only has to make it
 * atomic. It may be run again on fresher ledgers: it changes nothing else but the fields marked
 * "Out".
 *
 *   rule, meter     declared limits and their counts    batch, news   what a client asks and tells
 *   quota, pace     what servers announce and refuse    prospect      when one start could be
 *   origin, scope   those, for each server              answers       granting and denying
 *   ledger          all of it, for one key              recovery      after a store's trouble
 *   codec, wire     a ledger as bytes                   summary, lesson, forecast   figures to show
 */
#pragma once

#include "limit/batch.h"

/**
 * `rings` is NULL for ledgers that one client has to itself. Otherwise the step adds to it, as
 * uint64_t, the other clients to wake.
 */
void step_run(const struct batch *batch, const struct step_clock *clock, GArray *rings);
