#include "steps.h"

#include "limit/codec.h"

#define CLIENT 7

static void store_and_load(struct ledger *ledger, usec now) {
    struct edition edition = {.time = now, .born_at = now, .expires_at = ledger_idle_at(ledger)};
    g_autoptr(GBytes) bytes = codec_encode(ledger, &edition);
    ledger_clear(ledger);
    *ledger = (struct ledger){0};
    g_assert_true(codec_peek(&edition, bytes, NULL));
    g_assert_true(codec_decode(ledger, bytes, now, NULL));
    g_autoptr(GBytes) again = codec_encode(ledger, &edition);
    g_assert_true(g_bytes_equal(bytes, again));
}

static void step(struct ledger *ledger, const struct terms *terms, struct reply *reply, usec now) {
    reply->sent_at = now - USEC_MS;
    reply->heard_at = now;
    struct report report = {.key = "", .terms = terms, .replies = {reply, 1}, .ledger = ledger};
    const struct demand demand = {.scope = scope_of(STEPS_ORIGIN, reply->news.resource),
                                  .cost = reply->cost};
    struct ask asks[] = {
        {.key = &report, .demand = demand, .instant = true},
        {.key = &report, .demand = demand, .queues = true, .source = &report},
        {.key = &report, .demand = demand, .queues = true},
    };
    g_autoptr(GPtrArray) report_list = g_ptr_array_new();
    g_autoptr(GPtrArray) ask_list = g_ptr_array_new();
    g_autoptr(GArray) rings = g_array_new(false, false, sizeof(uint64_t));
    g_ptr_array_add(report_list, &report);
    for (size_t i = 0; i < G_N_ELEMENTS(asks); i++) {
        g_ptr_array_add(ask_list, &asks[i]);
    }
    const struct step_clock clock = {.timing = {.now = now, .horizon = 2 * USEC_MS}};
    step_run(&(struct batch){CLIENT, report_list, ask_list}, &clock, rings);
    for (size_t i = 0; i < G_N_ELEMENTS(asks); i++) {
        g_assert_true(asks[i].answer != ANSWER_GRANTED || asks[i].at >= now);
        g_assert_true((asks[i].answer == ANSWER_WAIT) == (ask_retry_after(&asks[i], now) > 0));
    }
    LIST_CLEAR(report.lessons);
}

void steps_run(struct ledger *ledger, struct terms terms, struct reply reply) {
    static const usec delays[] = {0, 3 * USEC_MS, 10 * USEC_SECOND, USEC_DAY};
    char origin[] = STEPS_ORIGIN;
    char source[] = ORIGIN_SOURCE;
    terms.source = source;
    reply.origin = reply.kind == REPLY_POLLED ? source : origin;
    for (size_t i = 0; i < G_N_ELEMENTS(delays); i++) {
        step(ledger, &terms, &reply, STEPS_NOW + delays[i]);
        store_and_load(ledger, STEPS_NOW + delays[i]);
    }
}
