#include "scenario.h"

#include "world.h"

static struct rule draw_rule(int64_t fewest, usec shortest) {
    struct rule rule = {
        .count = world_pick(fewest, fewest * 8) * AMOUNT_ONE,
        .period = world_pick(1, 4) * shortest,
    };
    const enum algorithm algorithm = (enum algorithm)world_pick(ALGORITHM_WINDOW, ALGORITHM_FIXED);
    const amount burst = world_chance(0.3) ? world_pick(3, fewest * 2) * AMOUNT_ONE : 0;
    rule_configure(&rule, algorithm, burst, RULE_MARGIN_AUTO);
    return rule;
}

struct scenario scenario_draw(void) {
    struct scenario scenario = {.rule_count = 1, .clients = 1, .largest_cost = 1, .width = 200};
    scenario.rules[0] = draw_rule(4, USEC_SECOND / 2);
    scenario.shared = world_chance(0.7);
    if (scenario.shared) {
        scenario.clients = (int)world_pick(1, SCENARIO_CLIENTS_MAX);
        scenario.store_delay = world_chance(0.3) ? 10 * USEC_MS : SCENARIO_NEAR;
        scenario.near_clients = (int)world_pick(0, scenario.clients - 1);
    }
    scenario.jobs_each = (int)world_pick(100, 240) / scenario.clients;
    scenario.request_delay = world_pick(1, 120) * USEC_MS;
    scenario.reply_delay = world_pick(1, 300) * USEC_MS;
    scenario.keys = world_chance(0.3) ? (int)world_pick(2, 4) : 0;
    if (world_chance(0.4)) {
        return scenario;
    }

    if (world_chance(0.4)) {
        scenario.rules[scenario.rule_count++] = draw_rule(10, 2 * USEC_SECOND);
    }
    if (world_chance(0.3)) {
        scenario.total = draw_rule(6, USEC_SECOND / 2);
    }
    scenario.slots = world_chance(0.3) ? world_pick(1, 6) : 0;
    scenario.largest_cost = (int)world_pick(1, 3);
    scenario.width = world_pick(1, 20);
    scenario.failure_share = 0.1;
    scenario.loss_share = world_chance(0.5) ? 0.02 : 0;
    /* Only a process that saw the state can make up for its loss, so these two do not combine. */
    scenario.crashes = scenario.clients > 1 && world_chance(0.4);
    scenario.wipes = scenario.shared && !scenario.crashes && !scenario.keys && world_chance(0.5);
    /* A lost reply can keep the only witness away for longer than the recess. */
    scenario.newcomer = scenario.wipes && scenario.clients > 1 && scenario.loss_share == 0;
    return scenario;
}

struct scenario scenario_draw_contest(void) {
    struct scenario scenario = {
        .rule_count = 1, .largest_cost = 1, .width = 64, .shared = true, .contest = true};
    const int64_t rate = world_pick(2, 20) * 10;
    scenario.rules[0] = (struct rule){.count = rate * AMOUNT_ONE, .period = USEC_SECOND};
    rule_configure(&scenario.rules[0], ALGORITHM_WINDOW, world_chance(0.5) ? AMOUNT_ONE : 0,
                   RULE_MARGIN_AUTO);
    scenario.clients = (int)world_pick(2, SCENARIO_CLIENTS_MAX);
    scenario.near_clients = (int)world_pick(1, scenario.clients - 1);
    scenario.store_delay = world_pick(2, 25) * USEC_MS;
    scenario.jobs_each = (int)(SCENARIO_CONTEST_SECONDS * rate / scenario.clients);
    scenario.request_delay = 2 * USEC_MS;
    scenario.reply_delay = world_pick(1, 100) * USEC_MS;
    return scenario;
}

bool scenario_is_calm(const struct scenario *scenario) {
    return scenario->failure_share == 0;
}
