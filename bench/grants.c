/* usage: grants REDIS_URL BATCH SECONDS
 * Prints how many grants a second the gate gets from Redis when it asks for BATCH at a time. */
#include "store/backend/redis.h"
#include "store/gate.h"
#include "store/shared.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static void on_answered(void *granted, struct ticket **tickets, size_t count) {
    const usec now = usec_now();
    for (size_t i = 0; i < count; i++) {
        *(int64_t *)granted += tickets[i]->ask.answer == ANSWER_GRANTED;
        ticket_arrived(tickets[i], now, now);
        ticket_end(tickets[i], now);
    }
}

static void on_health_changed(void *data G_GNUC_UNUSED, enum gate_health health G_GNUC_UNUSED,
                              const GError *error) {
    g_error("%s", error->message);
}

static struct gate *open_gate(struct event_base *base, const char *url, const struct rule *rule) {
    g_autoptr(GError) error = NULL;
    g_autofree char *id = g_uuid_string_random();
    struct backend *backend = redis_backend_new(base, url, "bench", id, USEC_SECOND, &error);
    if (!backend) {
        g_error("%s", error->message);
    }
    const struct gate_options options = {
        .terms.key = {.rules = rule, .rule_count = 1},
        .outage = GATE_OUTAGE_FAIL,
        .client = 1,
        .clock = usec_now,
    };
    return gate_new(shared_store_new(backend, usec_now, 0), &options,
                    &(struct gate_observer){.health_changed = on_health_changed});
}

int main(int argc, char **argv) {
    struct rule rule;
    if (argc != 4 || !rule_parse(&rule, "1000000000/s", NULL)) {
        fputs("usage: grants REDIS_URL BATCH SECONDS\n", stderr);
        return 2;
    }
    signal(SIGPIPE, SIG_IGN);
    const size_t batch = strtoul(argv[2], NULL, 10);
    struct event_base *base = event_base_new();
    struct gate *gate = open_gate(base, argv[1], &rule);
    int64_t granted = 0;
    gate_set_client(gate, &(struct gate_client){.answered = on_answered, .data = &granted});

    struct ticket *tickets = g_new(struct ticket, batch);
    const usec began_at = usec_now();
    const usec ends_at = began_at + (usec)(strtod(argv[3], NULL) * USEC_SECOND);
    while (usec_now() < ends_at) {
        for (size_t i = 0; i < batch; i++) {
            tickets[i] = (struct ticket){
                .key = "", .origin = ORIGIN_ANY, .resource = "", .ask.demand.cost = COST_DEFAULT};
            gate_ask(gate, &tickets[i]);
        }
        gate_advance(gate);
        while (gate_is_busy(gate)) {
            event_base_loop(base, EVLOOP_ONCE);
        }
    }
    printf("%.0f\n", (double)granted * USEC_SECOND / (double)(usec_now() - began_at));
    gate_free(gate);
    g_free(tickets);
    event_base_free(base);
    return 0;
}
