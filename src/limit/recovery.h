/** Mending a ledger after its store has lost writes. Both may waste quota; neither frees any. */
#pragma once

#include "limit/ledger.h"

/**
 * Put back what a client `remembered` and the ledger lacks, taking it out of `remembered`. If that
 * shows other clients than `client`, nothing is granted until they have had time to do the same.
 */
void recovery_merge(struct ledger *ledger, struct ledger *remembered, uint64_t client, usec now);

/** Charge all that each limit could have granted in the last `unseen` microseconds. */
void recovery_exhaust(struct ledger *ledger, usec unseen, usec now);
