#include "store/gate.h"

#include "store/backend/backend.h"

#include <string.h>

/* Between attempts to reach a store that is down: soon enough to be back within its recess. */
#define FIRST_RETRY (50 * USEC_MS)
#define LONGEST_RETRY (BACKEND_RECESS / 3)

/* Ledgers in one batch for their news alone. More would lose every race for the swap. */
#define REPORTS_MAX 128

struct gate {
    struct gate_options options;
    struct gate_client client;
    struct gate_observer observer;
    struct store *store;
    struct book book;
    char *source; /* The origin that stands for the quota source. */
    bool has_total;
    bool source_ignored;
    bool told_of_foreign_rule;

    GPtrArray *waiting; /* Tickets for the next batch. */
    GPtrArray *asking;  /* Tickets in this one. */
    struct batch batch;
    bool busy;
    bool rung; /* During the batch, whose denials may be older than the ring. */

    enum gate_health health;
    enum gate_health told_health; /* A store that answers a probe may still refuse to write. */
    bool was_reached;
    bool unchecked;     /* The bell has rung since the last batch, perhaps for a lost connection. */
    struct batch probe; /* An empty batch, to see whether the store is back. */
    bool probing;
    usec retry_delay;
    usec retry_at;
};

/* Call a hook, if it is set. */
#define TELL(whom, hook, ...) ((whom).hook ? (whom).hook(__VA_ARGS__) : (void)0)

static struct account *account_of(struct report *report) {
    return (struct account *)((char *)report - offsetof(struct account, report));
}

static struct account *source_account(struct gate *gate) {
    return book_account(&gate->book, gate->options.keyed ? NULL : "");
}

static bool obeys_source(const struct gate *gate, const struct ticket *ticket) {
    const struct book_terms *terms = &gate->book.terms;
    const bool polls = terms->key.poll_interval > 0 || terms->total.poll_interval > 0;
    /* What another process polls for binds this one too. */
    return (polls || gate->store->shared) && !gate->source_ignored &&
           (!*ticket->resource ||
            strcmp(ticket->resource, gate->source + strlen(ORIGIN_SOURCE)) == 0);
}

void gate_ask(struct gate *gate, struct ticket *ticket) {
    ticket->book = &gate->book;
    ticket->account = book_account(&gate->book, ticket->key);
    ticket->account->tickets++;
    ticket->total = gate->has_total ? gate->book.total : NULL;
    gate->book.total->tickets += gate->has_total;
    ticket->source = obeys_source(gate, ticket) ? source_account(gate) : NULL;
    ticket->ask.demand.scope = scope_of(ticket->origin, ticket->resource);
    g_ptr_array_add(gate->waiting, ticket);
}

bool gate_withdraw(struct gate *gate, struct ticket *ticket) {
    return g_ptr_array_remove(gate->waiting, ticket);
}

static void deny_unheard(struct ask *ask) {
    ask->answer = ANSWER_WAIT;
    ask->at = ask->wake_at = USEC_NEVER;
    ask->hold = HOLD_STORE;
    ask->reach = REACH_TOTAL;
    ask->estimate = true;
}

static void hand_back(struct gate *gate, GPtrArray *tickets) {
    if (tickets->len > 0) {
        gate->client.answered(gate->client.data, (struct ticket **)tickets->pdata, tickets->len);
    }
}

void gate_deny_waiting(struct gate *gate) {
    for (guint i = 0; i < gate->waiting->len; i++) {
        deny_unheard(&((struct ticket *)gate->waiting->pdata[i])->ask);
    }
    hand_back(gate, gate->waiting);
    g_ptr_array_set_size(gate->waiting, 0);
}

static usec next_ask_at(const struct gate *gate) {
    return gate->waiting->len > 0 ? gate->store->closed_until : USEC_NEVER;
}

static struct report *include(struct gate *gate, struct account *account) {
    if (account && !account->reporting) {
        g_ptr_array_add(gate->batch.reports, book_begin_report(&gate->book, account));
    }
    return account ? &account->report : NULL;
}

static void swap_tickets(struct gate *gate) {
    GPtrArray *tickets = gate->waiting;
    gate->waiting = gate->asking;
    gate->asking = tickets;
}

static void fill_batch(struct gate *gate, usec now) {
    if (next_ask_at(gate) <= now) {
        swap_tickets(gate);
    }
    for (guint i = 0; i < gate->asking->len; i++) {
        struct ticket *ticket = gate->asking->pdata[i];
        ticket->ask.key = include(gate, ticket->account);
        ticket->ask.total = include(gate, ticket->total);
        ticket->ask.source = include(gate, ticket->source);
        g_ptr_array_add(gate->batch.asks, &ticket->ask);
    }
    const guint most = gate->batch.reports->len + REPORTS_MAX;
    struct account *account = NULL;
    while (gate->batch.reports->len < most && (account = book_next(&gate->book)) &&
           account->due_at <= now) {
        if (book_needs_report(&gate->book, account, now)) {
            include(gate, account);
        }
    }
}

static void pass_on_findings(struct gate *gate, const struct report *report) {
    if (report->foreign.count > 0 && !gate->told_of_foreign_rule && report->terms->rule_count > 0) {
        gate->told_of_foreign_rule = true;
        TELL(gate->observer, foreign_rule, gate->observer.data, &report->foreign);
    }
    if (report->source_woken || (report->woken && report->key)) {
        TELL(gate->client, woken, gate->client.data, report->source_woken ? NULL : report->key,
             false);
    } else if (report->woken) {
        TELL(gate->client, woken, gate->client.data, NULL, true);
    }
    if (report->poll != POLL_NONE) {
        TELL(gate->observer, poll, gate->observer.data, report->poll);
    }
}

static void finish_batch(struct gate *gate, bool delivered) {
    const usec now = gate->options.clock();
    for (guint i = 0; i < gate->asking->len; i++) {
        struct ticket *ticket = gate->asking->pdata[i];
        struct ask *ask = &ticket->ask;
        if (!delivered) {
            deny_unheard(ask);
        } else if (ask->answer == ANSWER_GRANTED && !ask->instant) {
            ticket_grant(ticket);
        }
    }
    GPtrArray *reports = gate->batch.reports;
    for (guint i = 0; i < reports->len; i++) {
        struct report *report = reports->pdata[i];
        for (uint32_t n = 0; delivered && n < report->lessons.count; n++) {
            TELL(gate->observer, learned, gate->observer.data, &report->lessons.items[n]);
        }
        book_end_report(&gate->book, account_of(report), delivered, now);
    }
    hand_back(gate, gate->asking);
    for (guint i = 0; delivered && i < reports->len; i++) {
        pass_on_findings(gate, reports->pdata[i]);
    }
    g_ptr_array_set_size(gate->asking, 0);
    g_ptr_array_set_size(gate->batch.asks, 0);
    g_ptr_array_set_size(reports, 0);
    gate->busy = false;
    if (gate->rung) {
        gate->rung = false;
        TELL(gate->client, woken, gate->client.data, NULL, false);
    }
}

/* The wait is short, and a denial would be a refusal to those who do not queue. */
static void put_off_batch(struct gate *gate) {
    for (guint i = 0; i < gate->waiting->len; i++) {
        g_ptr_array_add(gate->asking, gate->waiting->pdata[i]);
    }
    g_ptr_array_set_size(gate->waiting, 0);
    swap_tickets(gate);
    finish_batch(gate, false);
}

static void tell_health(struct gate *gate, const GError *error) {
    if (gate->health != gate->told_health) {
        gate->told_health = gate->health;
        TELL(gate->observer, health_changed, gate->observer.data, gate->health, error);
    }
}

static void note_failure(struct gate *gate, const GError *error) {
    /* A password that stops working in mid-run is being rotated, or the server replaced. */
    const bool passing =
        error->code == ERROR_STORE || (error->code == ERROR_USAGE && gate->was_reached);
    gate->retry_delay = CLAMP(2 * gate->retry_delay, FIRST_RETRY, LONGEST_RETRY);
    gate->retry_at = gate->options.clock() + gate->retry_delay;
    gate->health = passing && gate->options.outage != GATE_OUTAGE_FAIL ? GATE_DOWN : GATE_BROKEN;
    tell_health(gate, error);
}

static void on_probed(struct gate *gate, const GError *error) {
    gate->probing = false;
    if (!error && gate->health == GATE_DOWN) {
        gate->health = GATE_UP;
        book_note_all(&gate->book, gate->options.clock());
        TELL(gate->client, woken, gate->client.data, NULL, false);
    }
}

static void put_back_lost_writes(struct gate *gate) {
    g_autoptr(GPtrArray) keys = gate->store->ops->doubtful_keys(gate->store);
    const usec now = gate->options.clock();
    for (guint i = 0; i < keys->len; i++) {
        book_note(&gate->book, book_account(&gate->book, keys->pdata[i]), now);
    }
}

static void on_done(const GError *error, void *data) {
    struct gate *gate = data;
    gate->was_reached |= !error;
    if (error) {
        note_failure(gate, error);
    }
    if (gate->probing) {
        on_probed(gate, error);
    } else if (!error && gate->store->put_off) {
        put_off_batch(gate);
    } else if (!error) {
        gate->retry_delay = 0;
        tell_health(gate, NULL);
        finish_batch(gate, true);
    } else if (gate->health == GATE_DOWN && gate->options.outage == GATE_OUTAGE_ALLOW) {
        gate->store->ops->run_alone(gate->store, &gate->batch);
        finish_batch(gate, true);
    } else {
        batch_drop_refunds(&gate->batch);
        finish_batch(gate, false);
    }
    if (gate->store->lost_writes) {
        put_back_lost_writes(gate);
    }
    TELL(gate->observer, stirred, gate->observer.data);
}

static void on_bell(void *data) {
    struct gate *gate = data;
    gate->unchecked = gate->store->shared;
    gate->rung = gate->busy;
    if (!gate->busy) {
        TELL(gate->client, woken, gate->client.data, NULL, false);
    }
    TELL(gate->observer, stirred, gate->observer.data);
}

static bool can_count(const struct gate *gate) {
    return gate->health == GATE_UP ||
           (gate->health == GATE_DOWN && gate->options.outage == GATE_OUTAGE_ALLOW);
}

static void send_batch(struct gate *gate, usec now) {
    fill_batch(gate, now);
    if (gate->batch.reports->len == 0) {
        return;
    }
    gate->busy = true;
    gate->unchecked = false;
    if (gate->health != GATE_UP && can_count(gate)) {
        gate->store->ops->run_alone(gate->store, &gate->batch);
    }
    if (gate->health != GATE_UP || gate->store->ops->run(gate->store, &gate->batch)) {
        finish_batch(gate, can_count(gate));
    }
}

static usec next_report_at(const struct gate *gate) {
    const struct account *next = book_next(&gate->book);
    return next && can_count(gate) ? next->due_at : USEC_NEVER;
}

static usec next_batch_at(const struct gate *gate) {
    const usec due_at = MIN(next_ask_at(gate), next_report_at(gate));
    return MAX(due_at, gate->store->yields_until);
}

usec gate_advance(struct gate *gate) {
    const usec now = gate->options.clock();
    while (!gate_is_busy(gate) && next_batch_at(gate) <= now) {
        send_batch(gate, now);
    }
    const bool needs_probe = gate->health == GATE_DOWN ? gate->retry_at <= now
                                                       : gate->health == GATE_UP && gate->unchecked;
    if (needs_probe && !gate->busy && !gate->probing) {
        gate->probing = true;
        gate->unchecked = false;
        gate->store->ops->run(gate->store, &gate->probe);
    }
    const usec retry_at = gate->health == GATE_DOWN && !gate->probing ? gate->retry_at : USEC_NEVER;
    return gate_is_busy(gate) ? USEC_NEVER : MIN(next_batch_at(gate), retry_at);
}

bool gate_is_busy(const struct gate *gate) {
    return gate->busy || (gate->probing && gate->health == GATE_UP);
}

usec gate_recess_end(const struct gate *gate) {
    return gate->store->closed_until;
}

enum gate_health gate_health(const struct gate *gate) {
    return gate->health;
}

struct terms gate_terms(const struct gate *gate, const char *key) {
    return book_terms_for(&gate->book.terms, key);
}

bool gate_has_rate(const struct gate *gate, const char *key) {
    return gate_terms(gate, key).rule_count > 0 || gate_terms(gate, NULL).rule_count > 0;
}

bool gate_is_unguided(const struct gate *gate, const char *key) {
    return gate->source_ignored && !gate_has_rate(gate, key);
}

void gate_polled(struct gate *gate, const struct announcement *news, usec sent_at) {
    struct account *account = source_account(gate);
    struct reply *reply = LIST_APPEND(account->replies);
    *reply = (struct reply){
        .kind = news ? REPLY_POLLED : REPLY_POLL_FAILED,
        .origin = g_strdup(gate->source),
        .news = news ? *news : (struct announcement){.count = 0},
        .sent_at = sent_at,
        .heard_at = gate->options.clock(),
    };
    book_note(&gate->book, account, reply->heard_at);
}

void gate_ignore_source(struct gate *gate, bool ignored) {
    if (ignored != gate->source_ignored) {
        gate->source_ignored = ignored;
        on_bell(gate);
    }
}

void gate_close(struct gate *gate) {
    gate->book.closing = true;
    if (gate->store->shared) {
        book_note_all(&gate->book, gate->options.clock());
    }
}

bool gate_is_closed(const struct gate *gate) {
    return !gate_is_busy(gate) &&
           (gate->health != GATE_UP || next_report_at(gate) > gate->options.clock());
}

static struct batch new_batch(uint64_t client) {
    return (struct batch){client, g_ptr_array_new(), g_ptr_array_new()};
}

struct gate *gate_new(struct store *store, const struct gate_options *options,
                      const struct gate_observer *observer) {
    struct gate *gate = g_new(struct gate, 1);
    *gate = (struct gate){
        .options = *options,
        .observer = *observer,
        .store = store,
        .waiting = g_ptr_array_new(),
        .asking = g_ptr_array_new(),
        .batch = new_batch(options->client),
        .probe = new_batch(options->client),
    };
    /* A source tells of one quota, however many keys spend it. */
    struct book_terms terms = options->terms;
    if (options->keyed) {
        terms.total.poll_interval = terms.key.poll_interval;
        terms.key.poll_interval = 0;
    }
    terms.key.source = terms.total.source = gate->source =
        scope_source_origin(options->source_resource);
    terms.key.replaces = terms.total.replaces =
        terms.key.rule_count > 0 || terms.total.rule_count > 0;
    gate->has_total = terms.total.rule_count > 0 || terms.total.poll_interval > 0 ||
                      (options->keyed && store->shared);
    book_init(&gate->book, &terms, store->shared);
    store->done = on_done;
    store->bell = on_bell;
    store->data = gate;
    return gate;
}

void gate_set_client(struct gate *gate, const struct gate_client *client) {
    gate->client = *client;
}

void gate_free(struct gate *gate) {
    gate->store->ops->free(gate->store);
    book_clear(&gate->book);
    g_free(gate->source);
    GPtrArray *const arrays[] = {gate->waiting,    gate->asking,        gate->batch.reports,
                                 gate->batch.asks, gate->probe.reports, gate->probe.asks};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++) {
        g_ptr_array_unref(arrays[i]);
    }
    g_free(gate);
}
