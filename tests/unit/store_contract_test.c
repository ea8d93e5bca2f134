/* What a gate promises, asked of every algorithm on every store in the same words. */
#include "backend_probe.h"
#include "store/backend/redis.h"
#include "store/backend/sqlite.h"
#include "store/gate.h"
#include "store/memory.h"
#include "store/shared.h"

#include <signal.h>

enum store_kind {
    MEMORY,
    SQLITE,
    REDIS
};

struct bench {
    struct event_base *base;
    struct gate *gate;
    struct rule rule;
    struct rule total;
};

static struct redis_fixture *redis;

static void on_answered(void *answered, struct ticket **tickets G_GNUC_UNUSED,
                        size_t count G_GNUC_UNUSED) {
    *(bool *)answered = true;
}

static struct store *new_store(struct event_base *base, enum store_kind kind) {
    g_autofree char *id = g_uuid_string_random();
    const usec offset = usec_unix() - usec_now();
    if (kind == MEMORY) {
        return memory_store_new(usec_now, offset);
    }
    struct backend *backend =
        kind == SQLITE ? sqlite_backend_new(base, probe_folder(), id, PROBE_PATIENCE, NULL)
                       : redis_backend_new(base, redis->url, "ratelim", id, PROBE_PATIENCE, NULL);
    return shared_store_new(backend, usec_now, offset);
}

/* Five for each key, twelve in all, and two at a time. Nothing comes back during a test. */
static void open_bench(struct bench *bench, enum store_kind kind, enum algorithm algorithm) {
    g_assert_true(rule_parse(&bench->rule, "5/3650d", NULL) &&
                  rule_parse(&bench->total, "12/3650d", NULL));
    rule_configure(&bench->rule, algorithm, 0, RULE_MARGIN_AUTO);
    rule_configure(&bench->total, algorithm, 0, RULE_MARGIN_AUTO);
    const struct gate_options options = {
        .terms = {.key = {.rules = &bench->rule, .rule_count = 1, .slots = 2},
                  .total = {.rules = &bench->total, .rule_count = 1}},
        .keyed = true,
        .outage = GATE_OUTAGE_FAIL,
        .client = 1,
        .clock = usec_now,
    };
    bench->base = event_base_new();
    bench->gate = gate_new(new_store(bench->base, kind), &options, &(struct gate_observer){0});
}

static enum answer ask(const struct bench *bench, struct ticket *ticket, const char *key,
                       int64_t cost) {
    *ticket = (struct ticket){.key = key,
                              .origin = "http://a",
                              .resource = "",
                              .ask.demand.cost.requests = cost * AMOUNT_ONE};
    bool answered = false;
    gate_set_client(bench->gate, &(struct gate_client){.answered = on_answered, .data = &answered});
    gate_ask(bench->gate, ticket);
    while (!answered) {
        const usec next = gate_advance(bench->gate);
        if (gate_is_busy(bench->gate)) {
            event_base_loop(bench->base, EVLOOP_ONCE);
        } else if (!answered) {
            g_usleep((gulong)MAX(next - usec_now(), 0));
        }
    }
    return ticket->ask.answer;
}

/* Ask, use the grant if there is one, and end the ticket. Returns what held it back. */
static enum hold spend(const struct bench *bench, const char *key, int64_t cost) {
    struct ticket ticket;
    const bool granted = ask(bench, &ticket, key, cost) == ANSWER_GRANTED;
    if (granted) {
        ticket_arrived(&ticket, usec_now(), usec_now());
    }
    ticket_end(&ticket, usec_now());
    return granted ? HOLD_NONE : ticket.ask.hold;
}

static void grants_the_limit_and_no_more(const struct bench *bench) {
    g_assert_cmpint(spend(bench, "a", 3), ==, HOLD_NONE);
    g_assert_cmpint(spend(bench, "a", 3), ==, HOLD_RATE);
    g_assert_cmpint(spend(bench, "a", 2), ==, HOLD_NONE);
    g_assert_cmpint(spend(bench, "a", 1), ==, HOLD_RATE);
    struct ticket ticket;
    g_assert_cmpint(ask(bench, &ticket, "b", 6), ==, ANSWER_NEVER);
    ticket_end(&ticket, usec_now());
}

static void pays_all_limits_or_none(const struct bench *bench) {
    g_assert_cmpint(spend(bench, "a", 5), ==, HOLD_NONE);
    g_assert_cmpint(spend(bench, "a", 1), ==, HOLD_RATE);
    g_assert_cmpint(spend(bench, "b", 5), ==, HOLD_NONE);
    g_assert_cmpint(spend(bench, "c", 4), ==, HOLD_RATE);
    g_assert_cmpint(spend(bench, "c", 2), ==, HOLD_NONE);
    g_assert_cmpint(spend(bench, "d", 1), ==, HOLD_RATE);
}

static void counts_a_grant_until_it_is_given_back(const struct bench *bench) {
    struct ticket unused;
    g_assert_cmpint(ask(bench, &unused, "a", 5), ==, ANSWER_GRANTED);
    g_assert_cmpint(spend(bench, "a", 1), ==, HOLD_RATE);
    ticket_end(&unused, usec_now());
    g_assert_cmpint(spend(bench, "a", 5), ==, HOLD_NONE);
}

static void frees_a_slot_when_its_job_ends(const struct bench *bench) {
    struct ticket held[2];
    g_assert_cmpint(ask(bench, &held[0], "a", 1), ==, ANSWER_GRANTED);
    g_assert_cmpint(ask(bench, &held[1], "a", 1), ==, ANSWER_GRANTED);
    g_assert_cmpint(spend(bench, "a", 1), ==, HOLD_SLOTS);
    g_assert_cmpint(spend(bench, "b", 1), ==, HOLD_NONE);
    ticket_end(&held[0], usec_now());
    g_assert_cmpint(spend(bench, "a", 1), ==, HOLD_NONE);
    ticket_end(&held[1], usec_now());
}

static void pauses_the_key_that_was_refused(const struct bench *bench) {
    struct ticket ticket;
    g_assert_cmpint(ask(bench, &ticket, "a", 1), ==, ANSWER_GRANTED);
    ticket.sent_at = usec_now();
    ticket_arrived(&ticket, usec_now(), usec_now());
    ticket_answered(&ticket, REPLY_REFUSED, &(struct announcement){.retry_after = USEC_HOUR},
                    &(struct setback){0}, usec_now());
    ticket_end(&ticket, usec_now());
    g_assert_cmpint(spend(bench, "a", 1), ==, HOLD_PAUSE);
    g_assert_cmpint(spend(bench, "b", 1), ==, HOLD_NONE);
}

static void test_store(const void *kind) {
    static void (*const clauses[])(const struct bench *) = {
        grants_the_limit_and_no_more,          pays_all_limits_or_none,
        counts_a_grant_until_it_is_given_back, frees_a_slot_when_its_job_ends,
        pauses_the_key_that_was_refused,
    };
    for (enum algorithm algorithm = ALGORITHM_WINDOW; algorithm <= ALGORITHM_FIXED; algorithm++) {
        g_test_message("%s", rule_algorithm_name(algorithm));
        for (size_t i = 0; i < G_N_ELEMENTS(clauses); i++) {
            struct bench bench;
            open_bench(&bench, *(const enum store_kind *)kind, algorithm);
            clauses[i](&bench);
            gate_free(bench.gate);
            event_base_free(bench.base);
        }
    }
}

int main(int argc, char **argv) {
    static const enum store_kind kinds[] = {MEMORY, SQLITE, REDIS};
    g_test_init(&argc, &argv, NULL);
    signal(SIGPIPE, SIG_IGN);
    redis = redis_fixture_new("");
    g_test_add_data_func("/store/memory", &kinds[MEMORY], test_store);
    g_test_add_data_func("/store/sqlite", &kinds[SQLITE], test_store);
    g_test_add_data_func("/store/redis", &kinds[REDIS], test_store);
    const int status = g_test_run();
    redis_fixture_free(redis);
    return status;
}
