#include "app/serve/route.h"

#include "app/serve/key.h"

struct check {
    struct ticket ticket; /* First, so that a ticket leads to its check. */
    struct roster_entry *entry;
    void *caller; /* NULL once it has been told. */
    usec deadline;
    GList link;     /* In `undecided`. */
    uint32_t place; /* In `early`. */
    bool stalled;   /* The store was down, and the gate has given the ticket back. */
};

static bool starts_before(const void *a, const void *b) {
    return ((const struct check *)a)->ticket.ask.at < ((const struct check *)b)->ticket.ask.at;
}

static const struct heap_order by_start = {starts_before, 0, offsetof(struct check, place)};

static void submit(struct route *route, struct ticket *ticket, const char *key,
                   const struct cost *cost) {
    *ticket = (struct ticket){
        .key = key,
        .origin = ORIGIN_ANY,
        .resource = "",
        .ask = {.demand.cost = *cost, .instant = true},
    };
    gate_ask(route->limiter->gate, ticket);
    pump_stir(route->pump);
}

static void tell(struct route *route, void *caller, enum ruling ruling, const struct ask *ask) {
    route->rulings[ruling]++;
    route->decided(caller, route, ruling, ask);
}

/* For a refusal that no ledger had a part in. */
static void turn_away(struct route *route, void *caller, enum ruling ruling, usec retry_at) {
    const struct ask ask = {.answer = ANSWER_WAIT, .at = retry_at, .summary.time = usec_unix()};
    tell(route, caller, ruling, &ask);
}

static bool is_unanswered(const struct ask *ask) {
    return ask->answer == ANSWER_WAIT && ask->hold == HOLD_STORE && ask->at >= USEC_NEVER;
}

/* When all the key's quota is back. The summary is of one limit, so it can speak only for one. */
static usec idle_time(const struct route *route, const struct check *check, usec now) {
    const struct ask *ask = &check->ticket.ask;
    if (ask->answer != ANSWER_GRANTED && (is_unanswered(ask) || ask->reach == REACH_TOTAL)) {
        return 0;
    }
    const struct terms terms = gate_terms(route->limiter->gate, check->entry->key);
    if (terms.rule_count == 1 && route->options.limits.total_rates->len == 0) {
        return now + (ask->summary.reset_at - ask->summary.time);
    }
    usec longest = 0;
    for (size_t i = 0; i < terms.rule_count; i++) {
        longest = MAX(longest, rule_span(&terms.rules[i]) + terms.rules[i].margin);
    }
    return now + longest;
}

static void end_check(struct route *route, struct check *check, usec now) {
    const struct ask *ask = &check->ticket.ask;
    if (check->caller) {
        tell(route, check->caller, ask->answer == ANSWER_GRANTED ? RULING_ALLOWED : RULING_LIMITED,
             ask);
    }
    roster_release(&route->roster, check->entry, idle_time(route, check, now), now);
    route->checks--;
    g_free(check);
}

static void take_answer(struct route *route, struct check *check, usec now) {
    const struct ask *ask = &check->ticket.ask;
    if (!check->caller) {
        end_check(route, check, now);
    } else if (is_unanswered(ask)) {
        check->stalled = route->has_stalled = true;
    } else {
        g_queue_unlink(&route->undecided, &check->link);
        if (ask->answer == ANSWER_GRANTED && ask->at > now) {
            heap_place(&route->early, &by_start, check, true);
        } else {
            end_check(route, check, now);
        }
    }
}

static void on_answered(void *data, struct ticket **tickets, size_t count) {
    struct route *route = data;
    const usec now = usec_now();
    for (size_t i = 0; i < count; i++) {
        ticket_end(tickets[i], now);
        if (tickets[i] == &route->probe) {
            route->probing = false;
        } else {
            take_answer(route, (struct check *)tickets[i], now);
        }
    }
}

/* A refused check is over, so nothing here waits for quota. */
static void on_woken(void *data G_GNUC_UNUSED, const char *key G_GNUC_UNUSED,
                     bool total_only G_GNUC_UNUSED) {
}

static void resume_stalled(struct route *route) {
    route->has_stalled = false;
    for (const GList *link = route->undecided.head; link; link = link->next) {
        struct check *check = link->data;
        if (check->stalled) {
            check->stalled = false;
            submit(route, &check->ticket, check->entry->key, &route->options.limits.cost);
        }
    }
}

/* Returns the next deadline. */
static usec give_up_on_overdue(struct route *route, usec now) {
    /* A store that is in recess has not failed. */
    const usec earliest =
        gate_recess_end(route->limiter->gate) + route->options.sharing.store_timeout;
    struct check *check = NULL;
    while ((check = g_queue_peek_head(&route->undecided))) {
        const usec deadline = MAX(check->deadline, earliest);
        if (deadline > now && !route->limiter->error) {
            return deadline;
        }
        g_queue_unlink(&route->undecided, &check->link);
        turn_away(route, g_steal_pointer(&check->caller), RULING_UNAVAILABLE, now + USEC_SECOND);
        if (check->stalled) {
            end_check(route, check, now);
        }
    }
    return USEC_NEVER;
}

/* A yes that came before its start would let the request through too soon. Returns the next. */
static usec release_early(struct route *route, usec now) {
    struct check *check = NULL;
    while ((check = heap_at(&route->early, &by_start, 0))) {
        if (check->ticket.ask.at > now) {
            return check->ticket.ask.at;
        }
        heap_place(&route->early, &by_start, check, false);
        end_check(route, check, now);
    }
    return USEC_NEVER;
}

static usec advance(void *data) {
    struct route *route = data;
    if (route->has_stalled && route_store_is_up(route)) {
        resume_stalled(route);
    }
    const usec gate_at = gate_advance(route->limiter->gate);
    const usec now = usec_now();
    const usec deadline = give_up_on_overdue(route, now);
    const usec start = release_early(route, now);
    const usec idle_at = roster_sweep(&route->roster, now);
    /* Idle keys go by the second, not each with a wake-up of its own. */
    const usec sweep_at = idle_at > now ? (idle_at / USEC_SECOND + 1) * USEC_SECOND : now;
    return MIN(MIN(gate_at, deadline), MIN(start, sweep_at));
}

static void refuse_new_key(struct route *route, void *caller, usec now) {
    if (!route->told_of_crowd) {
        route->told_of_crowd = true;
        log_error(route->log,
                  "--max-keys %" G_GINT64_FORMAT " reached; refusing new keys until some are idle",
                  route->options.serve.max_keys);
    }
    const usec room_at = roster_sweep(&route->roster, now);
    turn_away(route, caller, RULING_CROWDED, room_at < USEC_NEVER ? room_at : now + USEC_SECOND);
}

void route_check(struct route *route, const char *key, void *caller) {
    const struct options *options = &route->options;
    const usec now = usec_now();
    /* The keys of --rate-for are few, and no flood should lock them out. */
    GHashTable *named = route->limiter->terms.rules_for;
    const int64_t most =
        named && g_hash_table_contains(named, key) ? INT64_MAX : options->serve.max_keys;
    struct roster_entry *entry = roster_take(&route->roster, key, most, now);
    if (!entry) {
        refuse_new_key(route, caller, now);
        return;
    }
    /* With `allow` the gate always comes to an answer. */
    const bool is_timed =
        options->sharing.id && options->sharing.on_store_error == OPTIONS_STORE_ERROR_WAIT;
    struct check *check = g_new(struct check, 1);
    *check = (struct check){
        .entry = entry,
        .caller = caller,
        .deadline = is_timed ? now + options->sharing.store_timeout : USEC_NEVER,
        .link.data = check,
    };
    route->checks++;
    g_queue_push_tail_link(&route->undecided, &check->link);
    submit(route, &check->ticket, entry->key, &options->limits.cost);
}

/* The keys of --rate-for, as a request would give them. */
static GArray *shorten_keys(const GArray *rates_for, GPtrArray *memory) {
    GArray *shortened = g_array_copy((GArray *)rates_for);
    for (guint i = 0; i < shortened->len; i++) {
        struct options_key_rule *own = &g_array_index(shortened, struct options_key_rule, i);
        char *key = g_strdup(key_of_value(own->key).text);
        g_ptr_array_add(memory, key);
        own->key = key;
    }
    return shortened;
}

struct route *route_new(struct event_base *base, const struct options *options, struct log *log,
                        route_decided_fn *decided, GError **error) {
    struct route *route = g_new(struct route, 1);
    *route = (struct route){
        .options = *options,
        .log = log,
        .pump = pump_new(base, advance, route),
        .decided = decided,
    };
    route->options.memory = g_ptr_array_new_with_free_func(g_free);
    route->options.limits.rates_for =
        shorten_keys(options->limits.rates_for, route->options.memory);
    route->options.limits.per_host = true; /* Keyed, with or without --key. */
    roster_init(&route->roster);
    const struct limiter_setup setup = {
        .options = &route->options, .log = log, .pump = route->pump, .vigilant = true};
    route->limiter = limiter_new(base, &setup, error);
    if (!route->limiter) {
        route_free(route);
        return NULL;
    }
    gate_set_client(route->limiter->gate, &(struct gate_client){on_answered, on_woken, route});
    /* Asking for nothing shows a wrong password or a dead store before any request does. */
    route->probing = true;
    submit(route, &route->probe, KEY_OF_NOBODY, &(struct cost){0});
    return route;
}

void route_free(struct route *route) {
    g_clear_pointer(&route->limiter, limiter_free);
    roster_clear(&route->roster);
    pump_free(route->pump);
    g_array_unref(route->options.limits.rates_for);
    g_ptr_array_unref(route->options.memory);
    g_free(route);
}

bool route_is_idle(const struct route *route) {
    return route->checks == 0 && !route->probing;
}

bool route_store_is_up(const struct route *route) {
    return gate_health(route->limiter->gate) == GATE_UP;
}
