#include "store/account.h"

/* Leaves room for a slow round trip and a lost one. */
#define RENEWAL (LEDGER_LEASE * 3 / 10)

static bool is_due_before(const void *a, const void *b) {
    return ((const struct account *)a)->due_at < ((const struct account *)b)->due_at;
}

static const struct heap_order by_due_time = {is_due_before, 0, offsetof(struct account, place)};

static void clear_report(struct report *report) {
    LIST_EACH (reply, report->replies) {
        g_free(reply->origin);
    }
    LIST_CLEAR(report->replies);
    LIST_CLEAR(report->arrivals);
    LIST_CLEAR(report->holdings);
    LIST_CLEAR(report->lessons);
}

static void free_account(void *data) {
    struct account *account = data;
    clear_report(&account->report);
    LIST_EACH (reply, account->replies) {
        g_free(reply->origin);
    }
    LIST_CLEAR(account->replies);
    LIST_CLEAR(account->arrivals);
    LIST_CLEAR(account->holdings);
    g_free(account->key);
    g_free(account);
}

struct terms book_terms_for(const struct book_terms *declared, const char *key) {
    struct terms terms = key ? declared->key : declared->total;
    const struct key_rules *own =
        key && declared->rules_for ? g_hash_table_lookup(declared->rules_for, key) : NULL;
    if (own) {
        terms.rules = own->rules;
        terms.rule_count = own->count;
    }
    return terms;
}

/* Without keys there is one, the empty one; it and the total last as long as the process. */
static bool is_anchored(const struct account *account) {
    return !account->key || !*account->key;
}

static struct account *new_account(const struct book *book, const char *key) {
    struct account *account = g_new0(struct account, 1);
    account->key = g_strdup(key);
    account->terms = book_terms_for(&book->terms, key);
    account->due_at = USEC_NEVER;
    account->report.key = account->key;
    account->report.terms = &account->terms;
    account->report.resident = book->terms.resident && is_anchored(account);
    return account;
}

void book_init(struct book *book, const struct book_terms *terms, bool shared) {
    *book = (struct book){
        .terms = *terms,
        .accounts = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_account),
        .shared = shared,
    };
    book->total = new_account(book, NULL);
}

void book_clear(struct book *book) {
    heap_clear(&book->agenda);
    g_hash_table_unref(book->accounts);
    free_account(book->total);
}

struct account *book_account(struct book *book, const char *key) {
    struct account *account = key ? g_hash_table_lookup(book->accounts, key) : book->total;
    if (!account) {
        account = new_account(book, key);
        g_hash_table_insert(book->accounts, account->key, account);
    }
    return account;
}

struct account *book_next(const struct book *book) {
    return heap_at(&book->agenda, &by_due_time, 0);
}

static void schedule(struct book *book, struct account *account, usec time) {
    account->due_at = time;
    heap_place(&book->agenda, &by_due_time, account, time < USEC_NEVER && !account->reporting);
}

void book_note(struct book *book, struct account *account, usec time) {
    account->has_news = true;
    if (time < account->due_at) {
        schedule(book, account, time);
    }
}

static void note_if_mentioned(struct book *book, struct account *account, usec now) {
    if (account->has_news || account->reporting || account->report.present_until > now) {
        book_note(book, account, now);
    }
}

void book_note_all(struct book *book, usec now) {
    GHashTableIter iter;
    void *account = NULL;
    g_hash_table_iter_init(&iter, book->accounts);
    while (g_hash_table_iter_next(&iter, NULL, &account)) {
        note_if_mentioned(book, account, now);
    }
    note_if_mentioned(book, book->total, now);
}

bool book_needs_report(struct book *book, struct account *account, usec now) {
    const usec poll_at = account->report.poll_at > 0 ? account->report.poll_at : USEC_NEVER;
    if (account->has_news || (book->shared && account->holdings.count > 0) || poll_at <= now) {
        return true;
    }
    if (book->shared && account->report.present_until > now) {
        /* It is kept so that it can leave its queue, should the process end meanwhile. */
        schedule(book, account, MIN(account->report.present_until, poll_at));
        return false;
    }
    schedule(book, account, poll_at);
    if (account->tickets == 0 && !is_anchored(account)) {
        g_hash_table_remove(book->accounts, account->key);
    }
    return false;
}

#define MOVE_LIST(to, from) \
    ((to).count = (from).count, (to).items = (from).items, (from).count = 0, (from).items = NULL)

struct report *book_begin_report(struct book *book, struct account *account) {
    struct report *report = &account->report;
    report->holdings.count = account->holdings.count;
    report->holdings.items =
        g_memdup2(account->holdings.items, account->holdings.count * sizeof(struct holding));
    MOVE_LIST(report->arrivals, account->arrivals);
    MOVE_LIST(report->replies, account->replies);
    report->leaving = book->closing;
    account->reporting = true;
    account->has_news = false;
    schedule(book, account, USEC_NEVER);
    return report;
}

static void take_back_news(struct account *account) {
    struct report *report = &account->report;
    LIST_EACH (arrival, account->arrivals) {
        *LIST_APPEND(report->arrivals) = *arrival;
    }
    LIST_EACH (reply, account->replies) {
        *LIST_APPEND(report->replies) = *reply;
    }
    LIST_CLEAR(account->arrivals);
    LIST_CLEAR(account->replies);
    MOVE_LIST(account->arrivals, report->arrivals);
    MOVE_LIST(account->replies, report->replies);
    account->has_news = true;
}

void book_end_report(struct book *book, struct account *account, bool delivered, usec now) {
    if (!delivered) {
        take_back_news(account);
    }
    clear_report(&account->report);
    account->reporting = false;
    usec due_at = now;
    if (delivered && (account->holdings.count > 0 || account->has_news)) {
        due_at = book->shared ? now + RENEWAL : USEC_NEVER;
    }
    if (account->report.poll_at > 0) {
        due_at = MIN(due_at, account->report.poll_at);
    }
    schedule(book, account, MIN(account->due_at, due_at));
}

static bool is_empty(const struct holding *holding) {
    amount held = holding->cost.requests;
    for (size_t i = 0; i < COST_NAMED_MAX; i++) {
        held += holding->cost.named[i];
    }
    return holding->count == 0 && held == 0;
}

struct holding *account_hold(struct account *account, scope_id scope, const struct cost *cost,
                             int64_t times, int64_t count) {
    uint32_t index = 0;
    while (index < account->holdings.count && account->holdings.items[index].scope != scope) {
        index++;
    }
    if (index == account->holdings.count) {
        *LIST_APPEND(account->holdings) = (struct holding){.scope = scope};
    }
    struct holding *holding = &account->holdings.items[index];
    cost_add(&holding->cost, cost, times);
    holding->count += count;
    if (is_empty(holding)) {
        LIST_REMOVE(account->holdings, index, 1);
        return NULL;
    }
    return holding;
}
