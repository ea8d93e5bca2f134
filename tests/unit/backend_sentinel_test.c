/* The Redis backend with a master, a replica and the sentinels that choose between them. */
#include "backend_probe.h"

#include <signal.h>

#define SECRET "hunter2"

static struct redis_fixture *new_server(void) {
    return redis_fixture_new("requirepass " SECRET "\nmasterauth " SECRET);
}

static struct redis_fixture *new_sentinel(const char *name, const struct redis_fixture *master,
                                          const char *more) {
    g_autofree char *config = g_strdup_printf("sentinel monitor %s 127.0.0.1 %d 1\n"
                                              "sentinel auth-pass %s " SECRET "\n%s",
                                              name, master->port, name, more);
    return redis_fixture_new(config);
}

static probe *join(const struct redis_fixture *sentinel, const char *password, const char *name) {
    g_autofree char *url =
        g_strdup_printf("redis+sentinel://:%s@127.0.0.1:%d/%s", password, sentinel->port, name);
    return probe_redis(url, "ratelim", "id", PROBE_PATIENCE);
}

static void follow(const struct redis_fixture *replica, const struct redis_fixture *master) {
    redis_fixture_run(replica, "REPLICAOF 127.0.0.1 %d", master->port);
    redis_fixture_await(replica, "master_link_status:up", "INFO replication");
}

static void await_master(const struct redis_fixture *sentinel, const struct redis_fixture *master) {
    g_autofree char *port = g_strdup_printf("\n%d", master->port);
    redis_fixture_await(sentinel, port, "SENTINEL get-master-addr-by-name main");
}

/* A master that holds CELL_A, a replica that has copied it, and a sentinel that knows both. */
struct group {
    struct redis_fixture *master, *replica, *sentinel;
    probe *client;
};

static void set_up(struct group *group, const void *data G_GNUC_UNUSED) {
    group->master = new_server();
    group->replica = new_server();
    g_autofree char *url = g_strdup_printf("redis://:" SECRET "@127.0.0.1:%d", group->master->port);
    g_autoptr(probe) direct = probe_redis(url, "ratelim", "id", PROBE_PATIENCE);
    g_assert_true(probe_put(direct, CELL_A, NULL, "copied"));
    follow(group->replica, group->master);

    group->sentinel = new_sentinel("main", group->master, "");
    /* The least that the manual asks for. */
    redis_fixture_run(
        group->sentinel,
        "ACL SETUSER default -@all resetchannels "
        "+sentinel|get-master-addr-by-name +subscribe &+promoted-slave &+switch-master");
    redis_fixture_await(group->sentinel, "master-link-status\nok", "SENTINEL replicas main");
    group->client = join(group->sentinel, SECRET, "main");
    g_assert_cmpstr(probe_get(group->client, CELL_A), ==, "copied");
    g_assert_false(group->client->swap.restarted);
}

static void tear_down(struct group *group, const void *data G_GNUC_UNUSED) {
    probe_free(group->client);
    redis_fixture_free(group->sentinel);
    redis_fixture_free(group->replica);
    redis_fixture_free(group->master);
}

static void fail_over(const struct group *group) {
    redis_fixture_run(group->sentinel, "SENTINEL failover main");
    await_master(group->sentinel, group->replica);
}

static void assert_moved(const struct group *group) {
    g_assert_true(probe_put(group->client, CELL_A, "copied", "moved"));
    g_assert_true(group->client->swap.restarted);
    g_autofree char *key = redis_fixture_ask(group->replica, "KEYS *" CELL_A);
    g_autofree char *value = redis_fixture_ask(group->replica, "GET %s", key);
    g_assert_cmpstr(value, ==, "moved");
}

static void test_master_dies(struct group *group, const void *data G_GNUC_UNUSED) {
    probe_listen(group->client, 1);
    redis_fixture_kill(group->master);
    probe_await_ring(group->client);
    probe_assert_fails(group->client, ERROR_STORE, "refused");
    fail_over(group);
    assert_moved(group);
    probe_assert_listens(group->client, 1, group->replica);
}

/* The old master keeps the connection, and answers READONLY. */
static void test_master_is_demoted(struct group *group, const void *data G_GNUC_UNUSED) {
    g_autofree char *url = g_strdup_printf("redis://:" SECRET "@127.0.0.1:%d", group->master->port);
    g_autoptr(probe) direct = probe_redis(url, "ratelim", "id", PROBE_PATIENCE);
    g_assert_cmpstr(probe_get(direct, CELL_A), ==, "copied");
    redis_fixture_run(group->master, "REPLICAOF 127.0.0.1 %d", group->replica->port);
    probe_assert_fails(direct, ERROR_STORE, "READONLY");
    probe_assert_fails(direct, ERROR_STORE, "replica");
    probe_assert_fails(group->client, ERROR_STORE, "READONLY");
    probe_assert_fails(group->client, ERROR_STORE, "replica");
    fail_over(group);
    assert_moved(group);
}

/* For some seconds after a planned failover, both servers take writes. */
static void test_two_masters(struct group *group, const void *data G_GNUC_UNUSED) {
    probe_listen(group->client, 1);
    probe_assert_listens(group->client, 1, group->master);
    /* Keep the sentinel from ever ending that state. */
    redis_fixture_run(group->master, "ACL SETUSER default -slaveof -replicaof -client|kill");
    fail_over(group);
    probe_await_ring(group->client);
    g_autofree char *role = redis_fixture_ask(group->master, "ROLE");
    g_assert_true(g_str_has_prefix(role, "master"));
    assert_moved(group);
    probe_assert_listens(group->client, 1, group->replica);
}

static void test_sentinel_dies(struct group *group, const void *data G_GNUC_UNUSED) {
    redis_fixture_kill(group->sentinel);
    probe_idle(group->client, 20 * USEC_MS);
    g_assert_true(probe_put(group->client, CELL_A, "copied", "still here"));
    g_assert_false(group->client->swap.restarted);
}

static void test_useless_sentinels_are_passed_over(void) {
    g_autoptr(redis_fixture) master = new_server();
    g_autoptr(redis_fixture) dead = new_sentinel("main", master, "");
    g_autoptr(redis_fixture) hung = new_sentinel("main", master, "");
    g_autoptr(redis_fixture) ignorant = new_sentinel("other", master, "");
    g_autoptr(redis_fixture) good = new_sentinel("main", master, "");
    redis_fixture_kill(dead);
    kill(hung->pid, SIGSTOP);

    g_autofree char *url = g_strdup_printf(
        "redis+sentinel://:" SECRET "@127.0.0.1:%d,127.0.0.1:%d,127.0.0.1:%d,127.0.0.1:%d/main/2",
        dead->port, hung->port, ignorant->port, good->port);
    g_autoptr(probe) client = probe_redis(url, "ratelim", "id", 4 * USEC_SECOND);
    g_assert_true(probe_put(client, CELL_A, NULL, "a"));
    redis_fixture_await(master, "db2:keys=1,", "INFO keyspace");
}

static void test_mistakes(void) {
    g_autoptr(redis_fixture) master = new_server();
    g_autoptr(redis_fixture) sentinel = new_sentinel("main", master, "requirepass " SECRET);
    g_autoptr(probe) right = join(sentinel, SECRET, "main");
    g_assert_true(probe_put(right, CELL_A, NULL, "a"));

    g_autoptr(probe) wrong_name = join(sentinel, SECRET, "mian");
    probe_assert_fails(wrong_name, ERROR_STORE, "knows no master");
    g_autoptr(probe) wrong_password = join(sentinel, "not" SECRET, "main");
    probe_assert_fails(wrong_password, ERROR_USAGE, "password");
    g_assert_null(strstr(wrong_password->error->message, SECRET));

    g_autofree char *url = g_strdup_printf("redis://:" SECRET "@127.0.0.1:%d", sentinel->port);
    g_autoptr(probe) wrong_scheme = probe_redis(url, "ratelim", "id", PROBE_PATIENCE);
    probe_assert_fails(wrong_scheme, ERROR_USAGE, "redis+sentinel://");
    g_autoptr(probe) no_sentinel = join(master, SECRET, "main");
    probe_assert_fails(no_sentinel, ERROR_USAGE, "not a sentinel");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add("/sentinel/master-dies", struct group, NULL, set_up, test_master_dies, tear_down);
    g_test_add("/sentinel/master-is-demoted", struct group, NULL, set_up, test_master_is_demoted,
               tear_down);
    g_test_add("/sentinel/two-masters", struct group, NULL, set_up, test_two_masters, tear_down);
    g_test_add("/sentinel/sentinel-dies", struct group, NULL, set_up, test_sentinel_dies,
               tear_down);
    g_test_add_func("/sentinel/useless-sentinels", test_useless_sentinels_are_passed_over);
    g_test_add_func("/sentinel/mistakes", test_mistakes);
    return g_test_run();
}
