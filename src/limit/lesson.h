/** What a ledger has learned about one origin, as a plain value for messages and statistics. */
#pragma once

#include "limit/summary.h"

struct lesson {
    char origin[128]; /**< Or ORIGIN_ANY, or ORIGIN_SOURCE. A longer one is cut short. */
    char resource[ANNOUNCEMENT_NAME_SIZE];
    struct summary quota; /**< The one nearest to spent. */
    double pace;          /**< Starts per second, or 0. */
    bool pace_is_stated;  /**< The service gave it; otherwise refusals did. */
    usec paused_for;
};

struct lesson lesson_of(const struct ledger *ledger, const struct origin *origin,
                        const struct reserve *reserve, usec now);
