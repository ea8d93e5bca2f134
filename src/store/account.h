/** What this process has under way in one ledger, and has yet to tell it. */
#pragma once

#include "base/heap.h"
#include "limit/step.h"

struct account {
    char *key; /**< NULL for the total. */
    struct terms terms;
    int64_t tickets; /**< That point to it. */

    LIST(struct holding) holdings;
    LIST(struct arrival) arrivals;
    LIST(struct reply) replies;

    /** The step under way, while `reporting`; afterwards, what the last one found. */
    struct report report;
    bool reporting;

    bool has_news;  /**< The ledger is out of date. */
    usec due_at;    /**< When to report or, with nothing to report, to forget the account. */
    uint32_t place; /**< In the book's `agenda`. */
};

/** One key's own limits, in place of the common ones. */
struct key_rules {
    struct rule *rules;
    size_t count;
};

/** What a process declares. Pointers are borrowed for the life of the book. */
struct book_terms {
    struct terms key;
    struct terms total;
    GHashTable *rules_for; /**< Keys to struct key_rules; may be NULL. */
    bool resident;         /**< A run, whose limits bind the others even while it is idle. */
};

/** All the accounts of a process. */
struct book {
    struct book_terms terms;
    struct account *total;
    GHashTable *accounts; /**< By key. */
    struct heap agenda;   /**< The accounts that are due some time, soonest first. */
    bool shared;
    bool closing; /**< Every report now says that the process leaves. */
};

void book_init(struct book *book, const struct book_terms *terms, bool shared);
void book_clear(struct book *book);

/** The terms that apply to `key`, or with NULL to the total. */
struct terms book_terms_for(const struct book_terms *declared, const char *key);

/** The account of `key` (NULL for the total), opened if need be. */
struct account *book_account(struct book *book, const char *key);

/** The account that is due first, or NULL. */
struct account *book_next(const struct book *book);

/** The account has something to report, by `time` at the latest. */
void book_note(struct book *book, struct account *account, usec time);

/** Make every account that a ledger mentions due now. */
void book_note_all(struct book *book, usec now);

/** Whether a due account has anything to say. If not it is put aside, or freed. */
bool book_needs_report(struct book *book, struct account *account, usec now);

/** Move the account's news into its report. */
struct report *book_begin_report(struct book *book, struct account *account);

/** The step is over, and any grants have been added. Unless `delivered`, the news is kept. */
void book_end_report(struct book *book, struct account *account, bool delivered, usec now);

/** Change what is held in `scope` by `times` times `cost` and by `count`. NULL if none is left. */
struct holding *account_hold(struct account *account, scope_id scope, const struct cost *cost,
                             int64_t times, int64_t count);
