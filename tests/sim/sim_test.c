/*
 * Whole runs in simulated time, judged by what the server saw.
 * `-m thorough` tries 10,000 seeds, and SIM_SEED=N just that one.
 */
#include "client.h"

#include <stdlib.h>
#include <string.h>

#define QUICK_SEEDS 300
#define THOROUGH_SEEDS 10000

struct cast {
    struct scenario scenario;
    struct remote *remote;
    struct client clients[SCENARIO_CLIENTS_MAX];
    bool unfair;
    int wipes;
};

static void crash(void *data) {
    struct client *client = data;
    client->process.dead = true;
}

static int first_comers(const struct scenario *scenario) {
    return scenario->clients - scenario->newcomer;
}

static void save(void *remote) {
    remote_save(remote);
}

/* The promise holds while a process that saw the state runs, so wait until they all have. */
static void wipe(void *data) {
    struct cast *cast = data;
    bool has_witness = false;
    for (int i = 0; i < first_comers(&cast->scenario); i++) {
        if (cast->clients[i].attempts == 0) {
            world_after(USEC_SECOND, NULL, wipe, cast);
            return;
        }
        has_witness |= !cast->clients[i].closing;
    }
    if (has_witness) {
        remote_wipe(cast->remote, world_chance(0.6));
    }
    if (++cast->wipes < SCENARIO_WIPES) {
        world_after(world_pick(1, 4 * USEC_SECOND), NULL, save, cast->remote);
        world_after(world_pick(1, 10 * USEC_SECOND), NULL, wipe, cast);
    }
    if (cast->scenario.newcomer && cast->wipes == 1) {
        struct client *last = &cast->clients[cast->scenario.clients - 1];
        world_after(0, &last->process, client_boot, last);
    }
}

/* Halfway through, when all still have work. */
static void compare_shares(void *data) {
    struct cast *cast = data;
    int64_t fewest = INT64_MAX;
    int64_t all = 0;
    for (int i = 0; i < cast->scenario.clients; i++) {
        fewest = MIN(fewest, cast->clients[i].attempts);
        all += cast->clients[i].attempts;
    }
    cast->unfair = 2 * fewest * cast->scenario.clients < all;
}

/* What went wrong, or NULL. */
static char *simulate(uint32_t seed, struct scenario draw(void), enum planted_fault planted) {
    world_begin(seed);
    struct cast cast = {.scenario = draw()};
    const struct scenario *scenario = &cast.scenario;
    cast.scenario.planted = planted;
    cast.remote = remote_new(scenario);
    struct checker *checker = checker_new(scenario);
    for (int i = 0; i < scenario->clients; i++) {
        client_init(&cast.clients[i], (uint64_t)i + 1, scenario, checker, cast.remote);
    }
    for (int i = 0; i < first_comers(scenario); i++) {
        world_after(world_pick(0, USEC_MS), &cast.clients[i].process, client_boot,
                    &cast.clients[i]);
    }
    if (scenario->crashes) {
        world_after(world_pick(2 * USEC_MS, 5 * USEC_SECOND), NULL, crash, &cast.clients[0]);
    }
    if (scenario->wipes) {
        world_after(world_pick(1, 5 * USEC_SECOND), NULL, wipe, &cast);
    }
    if (scenario->contest) {
        world_after(SCENARIO_CONTEST_SECONDS * USEC_SECOND / 2, NULL, compare_shares, &cast);
    }
    world_run(USEC_HOUR);

    char *fault =
        cast.unfair ? g_strdup("a client got under half an equal share") : checker_judge(checker);
    for (int i = 0; i < scenario->clients; i++) {
        if (!fault && !client_is_done(&cast.clients[i]) && !(scenario->crashes && i == 0)) {
            fault = g_strdup_printf("a job of client %d did not get exactly one result", i);
        }
        client_clear(&cast.clients[i]);
    }
    checker_free(checker);
    remote_free(cast.remote);
    world_end();
    return fault;
}

static void try_seeds(struct scenario draw(void), uint32_t one_in) {
    const char *only = g_getenv("SIM_SEED");
    const uint32_t first = only ? (uint32_t)strtoul(only, NULL, 10) : 1;
    const uint32_t count = only ? 1 : (g_test_thorough() ? THOROUGH_SEEDS : QUICK_SEEDS) / one_in;
    for (uint32_t seed = first; seed < first + count; seed++) {
        g_autofree char *fault = simulate(seed, draw, PLANTED_NOTHING);
        if (fault) {
            g_test_message("SIM_SEED=%u: %s", seed, fault);
            g_test_fail();
        }
    }
}

static void test_seeds(void) {
    try_seeds(scenario_draw, 1);
}

/* A contest has many more jobs. */
static void test_contests(void) {
    try_seeds(scenario_draw_contest, 25);
}

static void assert_caught(struct scenario draw(void), enum planted_fault planted,
                          const char *verdict) {
    int caught = 0;
    for (uint32_t seed = 1; seed <= QUICK_SEEDS && caught < 3; seed++) {
        g_autofree char *fault = simulate(seed, draw, planted);
        caught += fault && strstr(fault, verdict);
    }
    g_assert_cmpint(caught, ==, 3);
}

static struct scenario draw_with_newcomer(void) {
    struct scenario scenario = scenario_draw();
    while (!scenario.newcomer) {
        scenario = scenario_draw();
    }
    return scenario;
}

static void test_planted_faults(void) {
    assert_caught(scenario_draw, PLANTED_DATED_AT_DISPATCH, "over the limit");
    assert_caught(scenario_draw, PLANTED_LOST_SETTLEMENT, "over the limit");
    assert_caught(scenario_draw, PLANTED_DATED_AT_REPLY, "sat idle");
    assert_caught(draw_with_newcomer, PLANTED_NO_RECESS, "over the limit");
    assert_caught(scenario_draw_contest, PLANTED_NO_ROOM, "equal share");
}

static void restart(void *remote) {
    remote_wipe(remote, true);
}

static void assert_ended(void *data) {
    const struct client *client = data;
    g_assert_true(client->process.dead);
    g_assert_true(client_is_done(client));
}

/* The witness has spent the hour's quota. Only if it puts that back does the newcomer get none. */
static void stop_after_loss(usec delay) {
    struct scenario scenario = {.rules = {{.count = 3 * AMOUNT_ONE, .period = USEC_HOUR}},
                                .rule_count = 1,
                                .clients = 2,
                                .jobs_each = 5,
                                .largest_cost = 1,
                                .width = 5,
                                .shared = true,
                                .store_delay = SCENARIO_NEAR,
                                .request_delay = USEC_MS,
                                .reply_delay = USEC_MS};
    rule_configure(&scenario.rules[0], ALGORITHM_WINDOW, 0, RULE_MARGIN_AUTO);
    world_begin(1);
    struct remote *remote = remote_new(&scenario);
    struct checker *checker = checker_new(&scenario);
    struct client witness;
    struct client newcomer;
    client_init(&witness, 1, &scenario, checker, remote);
    client_init(&newcomer, 2, &scenario, checker, remote);

    const usec lost_at = 10 * USEC_SECOND;
    world_after(0, &witness.process, client_boot, &witness);
    world_after(lost_at, NULL, restart, remote);
    world_after(lost_at + delay, &witness.process, client_stop, &witness);
    world_after(lost_at + delay + 10 * USEC_MS, NULL, assert_ended, &witness);
    world_after(2 * lost_at, &newcomer.process, client_boot, &newcomer);
    world_after(3 * lost_at, &newcomer.process, client_stop, &newcomer);
    world_run(USEC_MINUTE);
    g_assert_cmpint(witness.attempts, ==, 3);
    g_assert_cmpint(newcomer.attempts, ==, 0);

    client_clear(&witness);
    client_clear(&newcomer);
    checker_free(checker);
    remote_free(remote);
    world_end();
}

/* The first few stops come while a batch is with the store. */
static void test_stop_in_recess(void) {
    for (usec delay = 0; delay < BACKEND_RECESS; delay += delay / 4 + SCENARIO_NEAR / 4) {
        stop_after_loss(delay);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/sim/seeds", test_seeds);
    g_test_add_func("/sim/contests", test_contests);
    g_test_add_func("/sim/planted-faults", test_planted_faults);
    g_test_add_func("/sim/stop-in-recess", test_stop_in_recess);
    return g_test_run();
}
