#include "store/ticket.h"

/* The longest that news which nobody is waiting for is held back, to save round trips. */
#define ARRIVAL_DELAY (250 * USEC_MS)
#define REPLY_DELAY (20 * USEC_MS)

static const struct announcement silence = {.retry_after = ANNOUNCED_NOTHING};

/* An arrival has to be known well before it stops counting. */
static usec arrival_due(const struct ticket *ticket, const struct account *account, usec now) {
    usec delay = ticket->book->shared ? ARRIVAL_DELAY : 0;
    for (size_t i = 0; i < account->terms.rule_count && delay > 0; i++) {
        delay = MIN(delay, rule_span(&account->terms.rules[i]) / 4);
    }
    return now + delay;
}

static void hold_declared(const struct ticket *ticket, int64_t times, int64_t count) {
    account_hold(ticket->account, SCOPE_DECLARED, &ticket->ask.demand.cost, times, count);
    if (ticket->total) {
        account_hold(ticket->total, SCOPE_DECLARED, &ticket->ask.demand.cost, times, count);
    }
}

static void hold_unanswered(const struct ticket *ticket, int64_t times) {
    const struct demand *demand = &ticket->ask.demand;
    struct holding *holding =
        account_hold(ticket->account, demand->scope, &demand->cost, times, times);
    if (holding && times > 0) {
        holding->probing = demand->width == 1;
    }
    if (ticket->source) {
        account_hold(ticket->source, scope_of(ticket->source->terms.source, ""), &demand->cost,
                     times, times);
    }
}

void ticket_grant(struct ticket *ticket) {
    ticket->holding = true;
    if (ticket->ask.skips_total) {
        ticket->total->tickets--;
        ticket->source = ticket->source == ticket->total ? NULL : ticket->source;
        ticket->total = NULL;
    }
    hold_declared(ticket, 1, 1);
    hold_unanswered(ticket, 1);
}

static void note_arrival_in(const struct ticket *ticket, struct account *account,
                            const struct arrival *arrival, usec now) {
    if (account) {
        *LIST_APPEND(account->arrivals) = *arrival;
        book_note(ticket->book, account, arrival_due(ticket, account, now));
    }
}

static void note_arrival(const struct ticket *ticket, const struct arrival *arrival, usec now) {
    note_arrival_in(ticket, ticket->account, arrival, now);
    note_arrival_in(ticket, ticket->total, arrival, now);
}

void ticket_arrived(struct ticket *ticket, usec at, usec now) {
    if (ticket->dated) {
        return;
    }
    ticket->dated = true;
    ticket->arrived_at = at;
    hold_declared(ticket, -1, 0);
    note_arrival(ticket, &(struct arrival){.cost = ticket->ask.demand.cost, .at = at}, now);
}

static void note_reply(const struct ticket *ticket, struct account *account, const char *origin,
                       const struct reply *reply, usec due_at) {
    struct reply *copy = LIST_APPEND(account->replies);
    *copy = *reply;
    copy->origin = g_strdup(origin);
    book_note(ticket->book, account, due_at);
}

void ticket_answered(struct ticket *ticket, enum reply_kind kind, const struct announcement *news,
                     const struct setback *refusal, usec now) {
    if (!ticket->answered) {
        ticket->answered = true;
        hold_unanswered(ticket, -1);
    } else if (kind != REPLY_REFUSED) {
        return;
    }
    news = news ? news : &silence;

    const bool narrow = ticket->ask.demand.width > 0;
    const bool is_news = kind == REPLY_REFUSED || narrow || news->count > 0;
    const bool has_source = ticket->source && ticket->source->report.learned;
    book_note(ticket->book, ticket->account, arrival_due(ticket, ticket->account, now));
    if (!is_news && !has_source && !ticket->account->report.learned) {
        return;
    }

    struct reply reply = {
        .kind = kind,
        .news = *news,
        .segment = ticket->segment,
        .cost = ticket->ask.demand.cost,
        .sent_at = ticket->sent_at,
        .heard_at = now,
        .probing = ticket->ask.demand.width == 1,
        .informed = news->count > 0,
        .setback = refusal ? *refusal : (struct setback){0},
    };
    if (!*reply.news.resource) {
        g_strlcpy(reply.news.resource, ticket->resource, sizeof reply.news.resource);
    }
    const bool urgent = !ticket->book->shared || kind == REPLY_REFUSED || narrow;
    const usec due_at = now + (urgent ? 0 : REPLY_DELAY);
    note_reply(ticket, ticket->account, ticket->origin, &reply, due_at);
    if (has_source) {
        note_reply(ticket, ticket->source, ticket->source->terms.source, &reply, due_at);
    }
}

void ticket_settle(struct ticket *ticket, const struct cost *real, usec now) {
    /* Sums stop at zero, so each of these keeps only the units that erred its way. */
    struct arrival extra = {.cost = *real, .at = now};
    struct arrival spare = {ticket->ask.demand.cost, ticket->arrived_at, true};
    cost_add(&extra.cost, &ticket->ask.demand.cost, -1);
    cost_add(&spare.cost, real, -1);
    note_arrival(ticket, &extra, now);
    note_arrival(ticket, &spare, now);
    /* Someone may be waiting for what comes back. */
    book_note(ticket->book, ticket->account, now);
    if (ticket->total) {
        book_note(ticket->book, ticket->total, now);
    }
}

static void leave(const struct ticket *ticket, struct account *account, bool urgent, usec now) {
    if (account) {
        account->tickets--;
    }
    if (account && ticket->holding) {
        urgent |= account->report.slotted;
        book_note(ticket->book, account, urgent ? now : arrival_due(ticket, account, now));
    }
}

void ticket_end(struct ticket *ticket, usec now) {
    const bool unused = ticket->holding && !ticket->dated;
    if (unused && !ticket->answered) {
        hold_unanswered(ticket, -1);
    } else if (ticket->holding) {
        ticket_answered(ticket, REPLY_NONE, NULL, NULL, now);
    }
    if (ticket->holding) {
        hold_declared(ticket, unused ? -1 : 0, -1);
    }
    leave(ticket, ticket->account, unused, now);
    leave(ticket, ticket->total, unused, now);
    ticket->account = ticket->total = ticket->source = NULL;
    ticket->holding = ticket->dated = ticket->answered = false;
}
