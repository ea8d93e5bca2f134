/* Output that is not yet written. */
#include "output/journal/database.h"

struct copying {
    struct journal *journal;
    struct receipt receipt;
};

static bool add_slice(void *data, const char *bytes, size_t size) {
    struct copying *copying = data;
    struct journal *journal = copying->journal;
    if (size > 0) {
        sqlite3_stmt *query = database_query(journal, QUERY_ADD_SLICE, NULL);
        sqlite3_bind_blob64(query, 1, bytes, size, SQLITE_STATIC);
        database_change(journal, query);
        copying->receipt.last = sqlite3_last_insert_rowid(journal->db);
        copying->receipt.first =
            copying->receipt.first ? copying->receipt.first : copying->receipt.last;
    }
    return !journal->error;
}

void journal_hold(struct journal *journal, const struct job *job, struct printout *printout) {
    struct copying copying = {.journal = journal};
    if (journal->error || printout->receipt.first > 0 || printout_is_empty(printout) ||
        !printout_copy(printout, add_slice, &copying, &journal->error)) {
        return;
    }
    printout->receipt = copying.receipt;
    sqlite3_stmt *query = database_query(journal, QUERY_HOLD, job);
    sqlite3_bind_int64(query, 3, copying.receipt.first);
    sqlite3_bind_int64(query, 4, copying.receipt.last);
    database_change(journal, query);
}

static sqlite3_stmt *query_slices(struct journal *journal, enum query kind,
                                  struct receipt receipt) {
    sqlite3_stmt *query = database_query(journal, kind, NULL);
    sqlite3_bind_int64(query, 1, receipt.first);
    sqlite3_bind_int64(query, 2, receipt.last);
    return query;
}

static void change_held(struct journal *journal, enum query kind, struct receipt receipt) {
    sqlite3_stmt *query = database_query(journal, kind, NULL);
    sqlite3_bind_int64(query, 1, receipt.first);
    database_change(journal, query);
}

static struct printout *read_printout(struct journal *journal, struct receipt receipt) {
    struct capture bytes = {0};
    sqlite3_stmt *query = query_slices(journal, QUERY_READ_SLICES, receipt);
    while (database_step(journal, query)) {
        const void *slice = sqlite3_column_blob(query, 0);
        capture_append(&bytes, slice, (size_t)sqlite3_column_bytes(query, 0), &journal->error);
    }
    struct printout *printout = journal->error ? NULL : printout_new();
    if (printout) {
        printout->receipt = receipt;
        printout_add(printout, PART_RAW, &bytes);
    }
    capture_clear(&bytes);
    return printout;
}

struct printout *journal_take_held(struct journal *journal, const struct job *job) {
    if (!journal->had_held) {
        return NULL;
    }
    sqlite3_stmt *query = database_query(journal, job ? QUERY_FIND_HELD : QUERY_FIND_ANY_HELD, job);
    if (!job) {
        sqlite3_bind_int64(query, 1, journal->last_orphan);
    }
    if (!database_step(journal, query)) {
        return NULL;
    }
    const struct receipt receipt = {sqlite3_column_int64(query, 0), sqlite3_column_int64(query, 1)};
    sqlite3_reset(query);
    journal->last_orphan = job ? journal->last_orphan : receipt.first;
    change_held(journal, QUERY_CLAIM_HELD, receipt);
    return read_printout(journal, receipt);
}

void journal_release(struct journal *journal, struct receipt receipt) {
    change_held(journal, QUERY_RELEASE, receipt);
    database_change(journal, query_slices(journal, QUERY_DROP_SLICES, receipt));
}
