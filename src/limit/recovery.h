/** Mending a ledger after trouble with its store. This may waste quota, and never frees any. */
#pragma once

#include "limit/ledger.h"

/**
 * Put back what a client `remembered` and the ledger lacks, taking it out of `remembered`. If that
 * shows other clients than `client`, nothing is granted until they have had time to do the same.
 */
void recovery_merge(struct ledger *ledger, struct ledger *remembered, uint64_t client, usec now);

/**
 * A lease may have run out only because the store was down, so its holder gets time to reconnect
 * before its slots go to others: once, or again `after_outage`. Returns whether any did.
 */
bool recovery_reprieve(struct ledger *ledger, bool after_outage, usec now);

/**
 * Before a merge into a `ledger` that has lost writes: charge all that each limit could have
 * granted in the `unseen` microseconds since `remembered` was current.
 */
void recovery_exhaust(struct ledger *ledger, struct ledger *remembered, usec unseen, usec now);
