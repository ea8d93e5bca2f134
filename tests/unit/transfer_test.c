#include "attempt_rig.h"
#include "job/url.h"

#include <arpa/inet.h>
#include <jansson.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define LINES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* tests/server, whose script.h explains the queries. */
struct server {
    GPid pid;
    char origin[32];
};

static struct server home, abroad;

static void die_with_parent(void *unused G_GNUC_UNUSED) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static void server_start(struct server *server) {
    g_autofree char *path = g_test_build_filename(G_TEST_BUILT, "..", "server", "server", NULL);
    int out = -1;
    g_assert_true(g_spawn_async_with_pipes(NULL, (char *[]){path, NULL}, NULL,
                                           G_SPAWN_DO_NOT_REAP_CHILD, die_with_parent, NULL,
                                           &server->pid, NULL, &out, NULL, NULL));
    char port[8] = "";
    g_assert_cmpint(read(out, port, sizeof port - 1), >, 0);
    close(out);
    snprintf(server->origin, sizeof server->origin, "http://127.0.0.1:%s", g_strchomp(port));
}

static void server_stop(const struct server *server) {
    kill(server->pid, SIGKILL);
    waitpid(server->pid, NULL, 0);
}

static struct trial *request_at(const char *origin, const char *target) {
    struct job *job = job_new(JOB_URL);
    job->url = g_strconcat(origin, target, NULL);
    job->origin = url_origin(job->url, NULL);
    return trial_new(job);
}

static struct trial *get(const char *target) {
    return request_at(home.origin, target);
}

static struct trial *post(const char *target) {
    struct trial *trial = get(target);
    trial->job->body = g_bytes_new_static("k=v", 3);
    return trial;
}

/* Runs a request for `echo`. What the server saw: method, body and these headers, "-" if absent. */
static void assert_echo(struct rig *rig, struct trial *trial, const char *const *names,
                        const char *expected) {
    g_assert_cmpint(rig_run(rig, trial), ==, VERDICT_SUCCESS);
    g_autofree char *text = rig_text(&trial->outcome.out);
    json_auto_t *echo = json_loads(text, 0, NULL);
    g_autoptr(GString) seen = g_string_new(json_string_value(json_object_get(echo, "method")));
    g_string_append_printf(seen, "|%s", json_string_value(json_object_get(echo, "body")));
    for (; *names; names++) {
        const json_t *value = json_object_get(json_object_get(echo, "headers"), *names);
        g_string_append_printf(seen, "|%s", value ? json_string_value(value) : "-");
    }
    g_assert_cmpstr(seen->str, ==, expected);
}

static void test_statuses(void) {
    static const struct {
        const char *target;
        enum verdict of_get, of_post;
        enum failure_class failure;
        const char *words;
    } rows[] = {
        {"/?status=404&body=no%0A%1Bsuch", VERDICT_PERMANENT, VERDICT_PERMANENT, FAILURE_CLIENT,
         "HTTP 404: no such"},
        {"/?status=403", VERDICT_PERMANENT, VERDICT_PERMANENT, FAILURE_AUTH, "403"},
        {"/?status=302", VERDICT_PERMANENT, VERDICT_PERMANENT, FAILURE_CLIENT, "302"},
        {"/?status=502", VERDICT_TRANSIENT, VERDICT_PERMANENT, FAILURE_SERVER, "502"},
        {"/?status=503", VERDICT_OVERLOADED, VERDICT_PERMANENT, FAILURE_SERVER, "503"},
        {"/?status=429&half", VERDICT_THROTTLED, VERDICT_THROTTLED, FAILURE_RATE_LIMIT, "429"},
        {"/?status=420", VERDICT_THROTTLED, VERDICT_THROTTLED, FAILURE_RATE_LIMIT, "420"},
        {"/?status=400&body=easy+now", VERDICT_THROTTLED, VERDICT_THROTTLED, FAILURE_RATE_LIMIT,
         "400"},
        {"/?status=429&body=%7B%22error%22:%7B%22type%22:%22insufficient_quota%22%7D%7D",
         VERDICT_CUT_OFF, VERDICT_CUT_OFF, FAILURE_RATE_LIMIT, "credit"},
        {"/?body=unfinished&half", VERDICT_TRANSIENT, VERDICT_UNKNOWN, FAILURE_NETWORK, "bytes"},
        {"/?repeat=1000&endless", VERDICT_PERMANENT, VERDICT_PERMANENT, FAILURE_CLIENT,
         "--max-size"},
        {"/?status=302&header=Location:file:///dev/null", VERDICT_PERMANENT, VERDICT_PERMANENT,
         FAILURE_CLIENT, "cannot follow"},
    };
    g_autoptr(Rig) rig = rig_new((struct exec_options){
        .http.max_size = 100000,
        .classify = {.throttle_status = {(const int[]){420}, 1}, .throttle_match = "easy now"},
    });
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_test_message("%s", rows[i].target);
        g_autoptr(Trial) safe = get(rows[i].target);
        g_autoptr(Trial) unsafe = post(rows[i].target);
        g_assert_cmpint(rig_run(rig, safe), ==, rows[i].of_get);
        g_assert_cmpint(rig_run(rig, unsafe), ==, rows[i].of_post);
        g_assert_cmpstr(safe->calls, ==, "and");
        rig_assert_failure(safe, rows[i].failure, rows[i].words);
    }
}

static void test_idempotent(void) {
    g_autoptr(Rig) rig = rig_new((struct exec_options){.classify.idempotent = true});
    g_autoptr(Trial) trial = post("/?status=500");
    g_assert_cmpint(rig_run(rig, trial), ==, VERDICT_TRANSIENT);
    trial->job->repeat = JOB_REPEAT_UNSAFE;
    g_assert_cmpint(rig_run(rig, trial), ==, VERDICT_PERMANENT);
}

static void test_waits(void) {
    g_autoptr(Rig) rig = rig_new((struct exec_options){0});
    g_autoptr(Trial) trial = get("/waits?status=429&header=Retry-After:2&then"
                                 "&status=403&body=secondary+rate+limit&then");
    g_assert_cmpint(rig_run(rig, trial), ==, VERDICT_THROTTLED);
    g_assert_cmpint(trial->retry_after, ==, 2 * USEC_SECOND);
    g_assert_cmpint(rig_run(rig, trial), ==, VERDICT_THROTTLED);
    g_assert_cmpint(trial->retry_after, ==, USEC_MINUTE);
    g_assert_cmpint(rig_run(rig, trial), ==, VERDICT_SUCCESS);
    g_assert_cmpint(trial->retry_after, ==, ANNOUNCED_NOTHING);
    rig_assert_output(trial, "/waits\n");
}

static void test_nothing_carries_over(void) {
    const char *const *names = LINES("x-a", "authorization", "content-length");
    g_autoptr(Rig) rig = rig_new((struct exec_options){.http.headers = LINES("X-A: all")});
    g_autofree char *with_user = g_strconcat("http://a:b@", home.origin + strlen("http://"), NULL);
    g_autoptr(Trial) rich = request_at(with_user, "/?echo");
    rich->job->method = g_strdup("PATCH");
    rich->job->body = g_bytes_new_static("k=v", 3);
    rich->job->headers = g_strsplit("x-a: own", "\n", -1);
    g_autoptr(Trial) plain = get("/?echo");
    g_autoptr(Trial) head = get("/");
    head->job->method = g_strdup("HEAD");
    g_autoptr(Trial) empty = get("/?echo");
    empty->job->method = g_strdup("POST");
    empty->job->credentials = g_strsplit("Authorization: t", "\n", -1);

    assert_echo(rig, rich, names, "PATCH|k=v|own|Basic YTpi|3");
    assert_echo(rig, plain, names, "GET||all|-|-");
    g_assert_cmpint(rig_run(rig, head), ==, VERDICT_SUCCESS);
    rig_assert_output(head, "");
    assert_echo(rig, empty, names, "POST||all|t|0");
    assert_echo(rig, plain, names, "GET||all|-|-");
}

static void test_redirects(void) {
    static const struct {
        int status;
        const struct server *to;
        const char *seen;
    } rows[] = {
        {307, &home, "POST|k=v|Basic YTpi|c=1|own|key|text/x"},
        {307, &abroad, "POST|k=v|-|-|-|-|text/x"},
        {303, &home, "GET||Basic YTpi|c=1|own|key|-"},
        {302, &abroad, "GET||-|-|-|-|-"},
    };
    g_autoptr(Rig) rig =
        rig_new((struct exec_options){.http = {.user = "a:b", .headers = LINES("Cookie: c=1")}});
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *target = g_strdup_printf("/?status=%d&header=Location:%s/%%3Fecho",
                                                  rows[i].status, rows[i].to->origin);
        g_autoptr(Trial) trial = post(target);
        trial->job->headers = g_strsplit("X-A: own\nContent-Type: text/x", "\n", -1);
        trial->job->credentials = g_strsplit("X-Api-Key: key", "\n", -1);
        g_assert_cmpint(rig_run(rig, trial), ==, VERDICT_REDIRECT);
        assert_echo(rig, trial,
                    LINES("authorization", "cookie", "x-a", "x-api-key", "content-type"),
                    rows[i].seen);
    }
}

static void test_redirect_loop(void) {
    g_autoptr(Rig) rig = rig_new((struct exec_options){0});
    g_autoptr(Trial) trial = get("/?status=302&header=Location:%23again");
    for (int i = 0; i < HOP_REDIRECTS_MAX; i++) {
        g_assert_cmpint(rig_run(rig, trial), ==, VERDICT_REDIRECT);
    }
    g_assert_cmpint(rig_run(rig, trial), ==, VERDICT_PERMANENT);
    rig_assert_failure(trial, FAILURE_CLIENT, "more than 10 redirects");
}

/* Had libcurl sent either again by itself, the answer "second" would be gone. */
static void test_no_silent_resend(void) {
    g_autoptr(Rig) rig = rig_new((struct exec_options){0});
    g_autoptr(Trial) warm = get("/");
    g_autoptr(Trial) order = post("/order?drop&then&body=second&then&body=third");
    g_autoptr(Trial) look = get("/look?drop&then&body=second&then&body=third");
    rig_run(rig, warm);
    g_assert_cmpint(rig_run(rig, order), ==, VERDICT_UNKNOWN);
    g_assert_false(order->has_next);
    rig_run(rig, order);
    rig_assert_output(order, "second");
    g_assert_cmpint(rig_run(rig, look), ==, VERDICT_TRANSIENT);
    g_assert_true(look->has_next);
    rig_run(rig, look);
    rig_assert_output(look, "second");
}

static void test_unsent(void) {
    const int deaf = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    g_assert_cmpint(bind(deaf, (struct sockaddr *)&address, size), ==, 0);
    g_assert_cmpint(getsockname(deaf, (struct sockaddr *)&address, &size), ==, 0);
    g_autofree char *origin = g_strdup_printf("http://127.0.0.1:%d", ntohs(address.sin_port));
    g_autoptr(Rig) rig = rig_new((struct exec_options){.http.method = "POST"});
    g_autoptr(Trial) trial = request_at(origin, "/");
    g_assert_cmpint(rig_run(rig, trial), ==, VERDICT_UNSENT);
    g_assert_cmpstr(trial->calls, ==, "d");
    close(deaf);
}

static void test_time_limits(void) {
    g_autoptr(Rig) rig = rig_new((struct exec_options){.http.silence_limit = 500 * USEC_MS});
    g_autoptr(Trial) silent = get("/?delay=60000");
    g_autoptr(Trial) dripping = get("/?repeat=100&pieces=40&gap=20");
    g_autoptr(Trial) timed = post("/?delay=60000");
    timed->job->timeout = 700 * USEC_MS;
    rig_start(rig, silent);
    rig_start(rig, timed);
    g_assert_cmpint(rig_run(rig, dripping), ==, VERDICT_SUCCESS);
    rig_await(rig, silent, 'd');
    rig_await(rig, timed, 'd');
    rig_assert_failure(silent, FAILURE_TIMEOUT, "silent for 500ms");
    rig_assert_failure(timed, FAILURE_TIMEOUT, "after 700ms");
    g_assert_cmpint(timed->outcome.verdict, ==, VERDICT_UNKNOWN);
}

static void test_dating_and_abort(void) {
    const usec cap = 50 * USEC_MS;
    g_autoptr(Rig) rig = rig_new((struct exec_options){.dating_cap = cap});
    g_autoptr(Trial) sent = post("/?delay=60000");
    g_autoptr(Trial) unsent = post("/");
    rig_start(rig, sent);
    rig_await(rig, sent, 'a');
    g_assert_cmpint(sent->arrived - sent->started, >, cap / 2);
    rig_start(rig, unsent);
    exec_abort_all(rig->exec);
    rig_await(rig, sent, 'd');
    rig_await(rig, unsent, 'd');
    g_assert_true(sent->aborted && unsent->aborted);
    g_assert_cmpint(sent->outcome.verdict, ==, VERDICT_UNKNOWN);
    g_assert_cmpint(unsent->outcome.verdict, ==, VERDICT_UNSENT);
}

/* On a new connection this would wait for the reply. */
static void test_reused_connection_is_dated_at_once(void) {
    g_autoptr(Rig) rig = rig_new((struct exec_options){.dating_cap = USEC_HOUR});
    g_autoptr(Trial) warm = get("/");
    g_autoptr(Trial) slow = get("/?delay=60000");
    rig_run(rig, warm);
    rig_start(rig, slow);
    rig_await(rig, slow, 'a');
    g_assert_cmpstr(slow->calls, ==, "a");
}

static void test_many_at_once(void) {
    g_autoptr(Rig) rig = rig_new((struct exec_options){.jobs = 5});
    struct trial *trials[20];
    for (int round = 0; round < 3; round++) {
        for (size_t i = 0; i < G_N_ELEMENTS(trials); i++) {
            g_autofree char *target =
                g_strdup_printf("/?body=%c&repeat=300000&pieces=4&gap=2", (int)('a' + i));
            trials[i] = request_at(i % 2 ? home.origin : abroad.origin, target);
            rig_start(rig, trials[i]);
        }
        for (size_t i = 0; i < G_N_ELEMENTS(trials); i++) {
            g_autofree char *expected = g_strnfill(300000, (char)('a' + i));
            rig_await(rig, trials[i], 'd');
            rig_assert_output(trials[i], expected);
            trial_free(trials[i]);
        }
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_setenv("no_proxy", "*", true);
    signal(SIGPIPE, SIG_IGN);
    g_test_add_func("/transfer/statuses", test_statuses);
    g_test_add_func("/transfer/idempotent", test_idempotent);
    g_test_add_func("/transfer/waits", test_waits);
    g_test_add_func("/transfer/nothing-carries-over", test_nothing_carries_over);
    g_test_add_func("/transfer/redirects", test_redirects);
    g_test_add_func("/transfer/redirect-loop", test_redirect_loop);
    g_test_add_func("/transfer/no-silent-resend", test_no_silent_resend);
    g_test_add_func("/transfer/unsent", test_unsent);
    g_test_add_func("/transfer/time-limits", test_time_limits);
    g_test_add_func("/transfer/dating-and-abort", test_dating_and_abort);
    g_test_add_func("/transfer/reused-dated-at-once", test_reused_connection_is_dated_at_once);
    g_test_add_func("/transfer/many-at-once", test_many_at_once);
    server_start(&home);
    server_start(&abroad);
    const int status = g_test_run();
    server_stop(&home);
    server_stop(&abroad);
    return status;
}
