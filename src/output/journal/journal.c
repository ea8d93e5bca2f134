#include "output/journal/database.h"
#include "output/journal/tally.h"

#include <string.h>

#define COLUMN_ID 10

struct journal *journal_open(const char *path, bool *held_elsewhere, GError **error) {
    struct journal *journal = g_new(struct journal, 1);
    *journal = (struct journal){.path = g_strdup(path), .lock_fd = -1, .dirty = dirty_new()};
    g_file_get_contents("/proc/sys/kernel/random/boot_id", &journal->boot, NULL, NULL);
    *held_elsewhere = false;
    database_open(journal, held_elsewhere);
    journal->met = g_malloc0((size_t)MAX(journal->known, 0) / 8 + 1);
    journal->others = tally_new();
    journal->secrets = tally_new();
    if (!database_check(journal, error)) {
        g_clear_pointer(&journal, journal_close);
    }
    return journal;
}

void journal_close(struct journal *journal) {
    database_close(journal);
    g_free(journal->met);
    tally_free(journal->others);
    tally_free(journal->secrets);
    g_clear_error(&journal->error);
    dirty_free(journal->dirty);
    g_free(journal->boot);
    g_free(journal->output_name);
    g_free(journal->path);
    g_free(journal);
}

/* The query, at the job's row; or NULL. Most lists keep their order, which saves a search. */
static sqlite3_stmt *find_row(struct journal *journal, const struct job *job) {
    if (journal->known == 0) {
        return NULL;
    }
    sqlite3_stmt *query = database_query(journal, QUERY_FIND_AT, job);
    sqlite3_bind_int64(query, 3, journal->last_met + 1);
    if (!database_step(journal, query)) {
        query = database_query(journal, QUERY_FIND, job);
        if (!database_step(journal, query)) {
            return NULL;
        }
    }
    const int64_t id = sqlite3_column_int64(query, COLUMN_ID);
    journal->last_met = CLAMP(id, 0, journal->known);
    return query;
}

/* Whether the row just found is met for the first time. */
static bool meet_row(struct journal *journal) {
    uint8_t *byte = &journal->met[journal->last_met / 8];
    const uint8_t before = *byte;
    *byte |= (uint8_t)(1U << journal->last_met % 8);
    return *byte != before;
}

static int64_t short_digest(const struct job *job) {
    int64_t hash = 0;
    memcpy(&hash, job->history.digest, sizeof hash);
    return hash;
}

static sqlite3_stmt *find_occurrence(struct journal *journal, struct job *job) {
    job->history.occurrence = 1;
    sqlite3_stmt *first = find_row(journal, job);
    if (journal->error || (first && meet_row(journal))) {
        return first;
    }
    job->history.occurrence =
        (first != NULL) + tally_add(journal->others, short_digest(job), &journal->error);
    return job->history.occurrence > 1 ? find_row(journal, job) : NULL;
}

static sqlite3_stmt *query_twin(struct journal *journal, enum query kind, const struct job *job) {
    sqlite3_stmt *query = database_query(journal, kind, NULL);
    sqlite3_bind_blob(query, 1, job->history.digest, JOB_DIGEST_SIZE, SQLITE_STATIC);
    return query;
}

static enum journal_likeness find_likeness(struct journal *journal, const struct job *job) {
    if (journal->had_twins && database_step(journal, query_twin(journal, QUERY_FIND_TWIN, job))) {
        return JOURNAL_OLD_TWIN;
    }
    /* A first job with no credentials is not noted, so that most lists pay nothing for this. */
    const int64_t own = (int64_t)job->history.secrets;
    const bool is_first = job->history.occurrence == 1;
    if (journal->error || (is_first && own == 0)) {
        return JOURNAL_DISTINCT;
    }
    const int64_t first =
        tally_keep_first(journal->secrets, short_digest(job), is_first ? own : 0, &journal->error);
    return first == own ? JOURNAL_DISTINCT : JOURNAL_TWIN;
}

void journal_add_twin(struct journal *journal, const struct job *job) {
    database_change(journal, query_twin(journal, QUERY_ADD_TWIN, job));
}

bool journal_expects_more(const struct journal *journal) {
    return journal->found < journal->known;
}

bool journal_find(struct journal *journal, struct job *job, struct journal_entry *out,
                  GError **error) {
    *out = (struct journal_entry){0};
    sqlite3_stmt *query = find_occurrence(journal, job);
    if (query) {
        journal->found++;
        *out = (struct journal_entry){
            .state = (enum journal_state)sqlite3_column_int(query, 0),
            .failure =
                (enum failure_class)((unsigned)sqlite3_column_int(query, 1) % FAILURE_CLASS_COUNT),
            .printed = sqlite3_column_int(query, 2),
            .time = sqlite3_column_int64(query, 3) * USEC_MS,
            .pages = sqlite3_column_int64(query, 4),
            .saved = sqlite3_column_int64(query, 5),
            .next_page = (const char *)sqlite3_column_text(query, 6),
            .conditions = (const char *)sqlite3_column_text(query, 7),
            .was_done = sqlite3_column_int(query, 9),
            .is_of_killed_run = sqlite3_column_int64(query, 8) > journal->last_end,
        };
    }
    out->likeness = find_likeness(journal, job);
    return database_check(journal, error);
}

void journal_record(struct journal *journal, const struct job *job,
                    const struct journal_entry *entry) {
    sqlite3_stmt *query = database_query(journal, QUERY_RECORD, job);
    sqlite3_bind_int(query, 3, (int)entry->state);
    sqlite3_bind_int(query, 4, (int)entry->failure);
    sqlite3_bind_int(query, 5, entry->printed);
    sqlite3_bind_int64(query, 6, entry->time / USEC_MS);
    sqlite3_bind_int64(query, 7, entry->pages);
    sqlite3_bind_int64(query, 8, entry->saved);
    sqlite3_bind_text(query, 9, entry->next_page, -1, SQLITE_STATIC);
    sqlite3_bind_text(query, 10, entry->conditions, -1, SQLITE_STATIC);
    sqlite3_bind_int64(query, 11, journal->run);
    sqlite3_bind_int64(query, 12, job->seq);
    sqlite3_bind_int(query, 13, entry->was_done);
    database_change(journal, query);
}

void journal_add_page(struct journal *journal, const struct job *job, int64_t hash) {
    sqlite3_stmt *query = database_query(journal, QUERY_ADD_PAGE, job);
    sqlite3_bind_int64(query, 3, hash);
    database_change(journal, query);
}

void journal_list_pages(struct journal *journal, const struct job *job, GHashTable *hashes) {
    sqlite3_stmt *query = database_query(journal, QUERY_LIST_PAGES, job);
    while (database_step(journal, query)) {
        const int64_t hash = sqlite3_column_int64(query, 0);
        g_hash_table_add(hashes, g_memdup2(&hash, sizeof hash));
    }
}

void journal_forget_pages(struct journal *journal, const struct job *job) {
    database_change(journal, database_query(journal, QUERY_FORGET_PAGES, job));
}

bool journal_finish(struct journal *journal, GError **error) {
    landing_let_go(journal);
    database_end_run(journal);
    return database_check(journal, error);
}
