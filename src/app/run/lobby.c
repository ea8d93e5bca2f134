#include "app/run/lobby.h"

#include "input/backlog.h"

struct lobby {
    struct feed *feed;
    const struct journal *journal;
    struct backlog *jobs;
    GArray *seqs; /* Of the jobs that have waited, */
    guint left;   /* of which this many have gone. */
};

struct lobby *lobby_new(struct feed *feed, const struct resume *resume) {
    struct lobby *lobby = g_new(struct lobby, 1);
    *lobby = (struct lobby){.feed = feed,
                            .journal = resume->journal,
                            .jobs = backlog_new(),
                            .seqs = g_array_new(false, false, sizeof(int64_t))};
    return lobby;
}

void lobby_free(struct lobby *lobby) {
    backlog_free(lobby->jobs);
    g_array_unref(lobby->seqs);
    g_free(lobby);
}

/* Whether its file may be that of a finished job which has not been read. */
static bool is_in_doubt(const struct lobby *lobby, const struct job *job) {
    return lobby->journal && journal_expects_more(lobby->journal) && job->kind != JOB_INVALID &&
           job->save && !job->history.was_done && g_file_test(job->save, G_FILE_TEST_EXISTS);
}

struct job *lobby_enter(struct lobby *lobby, struct job *job, GError **error) {
    const bool waits = lobby->left < lobby->seqs->len || is_in_doubt(lobby, job);
    if (!waits || job->history.was_done) {
        feed_claim_file(lobby->feed, job, error);
    }
    if (!waits) {
        return job;
    }
    g_array_append_val(lobby->seqs, job->seq);
    backlog_add(lobby->jobs, job, *error ? NULL : error);
    return NULL;
}

static struct job *take_first(struct lobby *lobby, GError **error) {
    struct job *kept =
        backlog_get(lobby->jobs, g_array_index(lobby->seqs, int64_t, lobby->left++), error);
    if (!kept) {
        return NULL;
    }
    struct job *job = job_new(kept->kind);
    *job = *kept;
    *kept = (struct job){.seq = job->seq};
    backlog_remove(lobby->jobs, kept);
    return job;
}

struct job *lobby_leave(struct lobby *lobby, bool is_stopped, GError **error) {
    if (lobby->left == lobby->seqs->len ||
        (!is_stopped && !lobby->feed->ended && journal_expects_more(lobby->journal))) {
        return NULL;
    }
    struct job *job = take_first(lobby, error);
    if (!job || is_stopped || job->history.was_done) {
        return job;
    }
    if (!input_is_complete(lobby->feed->input) && is_in_doubt(lobby, job)) {
        job_reject(job,
                   "--save: %s may be the file of a job in the part of the input that could "
                   "not be read, so it is not replaced",
                   job->save);
    }
    feed_claim_file(lobby->feed, job, error);
    return job;
}
