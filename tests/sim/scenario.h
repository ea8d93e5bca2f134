/** What one simulated run is like, drawn from its seed. */
#pragma once

#include "limit/rule.h"

#define SCENARIO_CLIENTS_MAX 8
#define SCENARIO_RULES_MAX 2
#define SCENARIO_WIPES 4
#define SCENARIO_CONTEST_SECONDS 30

/** The delay each way to a store on the same network, in microseconds. */
#define SCENARIO_NEAR 200

/** Faults that a test plants, to see the checker catch them. */
enum planted_fault {
    PLANTED_NOTHING,
    PLANTED_DATED_AT_DISPATCH,
    PLANTED_LOST_SETTLEMENT,
    PLANTED_DATED_AT_REPLY,
    PLANTED_NO_RECESS,
    PLANTED_NO_ROOM,
};

struct scenario {
    struct rule rules[SCENARIO_RULES_MAX];
    size_t rule_count;
    struct rule total; /**< Its count is 0 if there is none. */
    int64_t slots;
    int keys; /**< 0 for a run without keys. */
    int clients;
    int jobs_each;
    int largest_cost;
    int64_t width; /**< -j */

    bool shared;
    bool contest;       /**< Each client must get a fair share. */
    usec store_delay;   /**< Each way, at most. */
    int near_clients;   /**< The first few are SCENARIO_NEAR to the store, whatever that says. */
    usec request_delay; /**< From a launch to the arrival, at most. */
    usec reply_delay;   /**< From there to the reply, at most. */

    /* With none of these, quota must not sit idle. */
    double failure_share; /**< Of attempts. */
    double loss_share;    /**< Of the store's requests, and of its replies. */
    bool crashes;
    bool wipes;    /**< Several times, the store is flushed or restarts from a snapshot. */
    bool newcomer; /**< The last client starts only at the first. */
    enum planted_fault planted;
};

/** The world must have begun. */
struct scenario scenario_draw(void);

/** Equals with plenty of work contend for one limit, and some are far from the store. */
struct scenario scenario_draw_contest(void);

bool scenario_is_calm(const struct scenario *scenario);
