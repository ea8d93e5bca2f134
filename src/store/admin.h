/** Looking at and forgetting stored ledgers, for `status` and `reset`. Each call runs the loop. */
#pragma once

#include "limit/ledger.h"
#include "store/backend/backend.h"

#include <event2/event.h>

/** What an id holds for one key. Clear both ledgers afterwards. */
struct admin_view {
    usec time; /**< The store's. */
    struct ledger key;
    struct ledger total;
};

/** Fails as a backend does. */
bool admin_inspect(struct admin_view *view, struct event_base *base, struct backend *backend,
                   const char *key, GError **error);

/** Forget one key or, with NULL, everything under the id, damaged or not. Fails likewise. */
bool admin_reset(struct event_base *base, struct backend *backend, const char *key, GError **error);
