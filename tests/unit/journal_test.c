#include "output/journal/identity.h"
#include "output/journal/journal.h"
#include "output/journal/tally.h"

#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

static struct job_history history_of(const struct job *job) {
    struct identity *identity = identity_new(NULL, NULL);
    struct job copy = *job;
    identity_assign(identity, &copy);
    identity_free(identity);
    return copy.history;
}

static bool is_same(const struct job *a, const struct job *b) {
    return memcmp(history_of(a).digest, history_of(b).digest, JOB_DIGEST_SIZE) == 0;
}

#define URL(text, ...) (&(struct job){.url = (char *)(text), __VA_ARGS__})
#define WORDS(...) ((char **)(const char *[]){__VA_ARGS__, NULL})
#define ARGV(...) (&(struct job){.kind = JOB_ARGV, .argv = WORDS(__VA_ARGS__)})

static void test_identity(void) {
    g_assert_true(
        is_same(URL("http://a:b@h/?token=1", .seq = 1), URL("http://a:c@h/?token=2", .seq = 2)));
    g_assert_true(is_same(URL("http://h/", .headers = WORDS("Cookie: a")),
                          URL("http://h/", .method = (char *)"GET")));
    g_assert_true(is_same(ARGV("get", "--token", "a"), ARGV("get", "--token", "b")));
    g_assert_false(is_same(URL("http://h/?page=1", .seq = 1), URL("http://h/?page=2", .seq = 1)));
    g_assert_false(is_same(URL("http://h/", .headers = WORDS("Accept: a")),
                           URL("http://h/", .headers = WORDS("Accept: b"))));
    g_assert_false(is_same(URL("http://h/", .method = (char *)"PUT"), URL("http://h/", .seq = 1)));
    g_assert_false(is_same(ARGV("echo", "a", "b"), ARGV("echo", "aab")));
}

/* More than fit in its cache. */
static void test_tally(void) {
    struct tally *tally = tally_new();
    for (int64_t round = 1; round <= 3; round++) {
        for (int64_t hash = -200000; hash < 200000; hash += round == 1 ? 1 : 997) {
            g_assert_cmpint(tally_add(tally, hash * 1000000007, NULL), ==, round);
        }
    }
    tally_free(tally);
}

struct place {
    char *folder;
    char *path;
    struct journal *journal;
};

/* As a kill does, this loses what was not committed. */
static void reopen(struct place *place) {
    bool held = false;
    g_clear_pointer(&place->journal, journal_close);
    place->journal = journal_open(place->path, &held, NULL);
    g_assert_nonnull(place->journal);
}

static void set_up(struct place *place, const void *data G_GNUC_UNUSED) {
    place->folder = g_dir_make_tmp(NULL, NULL);
    place->path = g_build_filename(place->folder, "journal", NULL);
    reopen(place);
}

static void tear_down(struct place *place, const void *data G_GNUC_UNUSED) {
    journal_close(place->journal);
    g_unlink(place->path);
    g_assert_cmpint(g_rmdir(place->folder), ==, 0);
    g_free(place->path);
    g_free(place->folder);
}

static struct journal_entry find(const struct place *place, struct job *job) {
    struct journal_entry entry;
    g_assert_true(journal_find(place->journal, job, &entry, NULL));
    return entry;
}

static void test_last_commit_stands(struct place *place, const void *data G_GNUC_UNUSED) {
    struct job job = {.history.occurrence = 1};
    journal_record(place->journal, &job, &(struct journal_entry){.state = JOURNAL_STARTED});
    journal_record(place->journal, &job, &(struct journal_entry){.pages = 2, .next_page = "next"});
    g_assert_true(journal_commit(place->journal, NULL));
    journal_record(place->journal, &job, &(struct journal_entry){.state = JOURNAL_DONE});
    reopen(place);
    const struct journal_entry entry = find(place, &job);
    g_assert_cmpint(entry.state, ==, JOURNAL_PENDING);
    g_assert_cmpstr(entry.next_page, ==, "next");
    g_assert_true(entry.is_of_killed_run);
    for (int64_t occurrence = 2; occurrence <= 3; occurrence++) {
        g_assert_null(find(place, &job).next_page);
        g_assert_cmpint(job.history.occurrence, ==, occurrence);
    }
    g_assert_true(journal_finish(place->journal, NULL));
    reopen(place);
    g_assert_false(find(place, &job).is_of_killed_run);
}

static void hold(const struct place *place, const struct job *job, const char *text) {
    struct printout *printout = printout_new();
    g_string_assign(printout->text, text);
    journal_hold(place->journal, job, printout);
    printout_free(printout);
}

static struct receipt take(const struct place *place, const struct job *job, const char *text) {
    struct printout *printout = journal_take_held(place->journal, job);
    g_assert_cmpstr(printout->text->str, ==, text);
    const struct receipt receipt = printout->receipt;
    printout_free(printout);
    return receipt;
}

static void test_held_until_released(struct place *place, const void *data G_GNUC_UNUSED) {
    const struct job job = {.history.occurrence = 1};
    hold(place, &job, "one");
    hold(place, &(struct job){.history.occurrence = 2}, "other");
    hold(place, &job, "two");
    g_assert_true(journal_commit(place->journal, NULL));
    reopen(place);
    journal_release(place->journal, take(place, &job, "one"));
    take(place, &job, "two");
    g_assert_null(journal_take_held(place->journal, &job));
    g_assert_true(journal_commit(place->journal, NULL));
    reopen(place);
    take(place, &job, "two");
    take(place, NULL, "other");
    g_assert_null(journal_take_held(place->journal, NULL));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/journal/identity", test_identity);
    g_test_add_func("/journal/tally", test_tally);
    g_test_add("/journal/last-commit-stands", struct place, NULL, set_up, test_last_commit_stands,
               tear_down);
    g_test_add("/journal/held-until-released", struct place, NULL, set_up, test_held_until_released,
               tear_down);
    return g_test_run();
}
