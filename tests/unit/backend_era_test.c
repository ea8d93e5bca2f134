/* Which newcomers the Redis backend holds back. The tests share a server, which has to be old. */
#include "backend_probe.h"

#define ACL "user default on nopass " LEAST_PERMISSIONS

static probe *join(const struct redis_fixture *redis, const char *id) {
    return probe_redis(redis->url, "ratelim", id, PROBE_PATIENCE);
}

static struct swap look(probe *client) {
    struct swap swap = {.guarded = true};
    probe_swap(client, &swap);
    return swap;
}

static struct swap look_as_newcomer(const struct redis_fixture *redis, const char *id) {
    g_autoptr(probe) client = join(redis, id);
    return look(client);
}

static void listen_at(const struct redis_fixture *redis, probe *client, uint64_t number) {
    look(client);
    probe_listen(client, number);
    g_autofree char *wanted = g_strdup_printf("blocked_clients:%d", (int)number);
    const usec deadline = usec_now() + PROBE_PATIENCE;
    for (bool blocked = false; !blocked;) {
        g_assert_cmpint(usec_now(), <, deadline);
        probe_idle(client, USEC_MS);
        g_autofree char *info = redis_fixture_ask(redis, "INFO clients");
        blocked = strstr(info, wanted) != NULL;
    }
}

static void test_young_server(void) {
    struct redis_fixture *redis = redis_fixture_new("");
    const struct swap first = look_as_newcomer(redis, "id");
    g_assert_cmpint(first.closed_for, ==, BACKEND_RECESS);
    g_assert_false(first.restarted);
    const struct swap second = look_as_newcomer(redis, "id");
    g_assert_cmpint(second.closed_for, ==, MAX(first.time + BACKEND_RECESS - second.time, 0));
    redis_fixture_free(redis);
}

static void test_new_id(const void *redis) {
    g_autoptr(probe) neighbour = join(redis, "neighbour");
    listen_at(redis, neighbour, 1);
    g_assert_cmpint(look_as_newcomer(redis, "new").closed_for, ==, 0);
    g_assert_cmpint(look_as_newcomer(redis, "new").closed_for, ==, 0);
    g_assert_false(look(neighbour).restarted);
    g_assert_cmpuint(neighbour->rings, ==, 0);
}

static void test_flush(const void *redis) {
    redis_fixture_await(redis, "blocked_clients:0", "INFO clients");
    g_autoptr(probe) one = join(redis, "flushed");
    g_autoptr(probe) other = join(redis, "flushed");
    listen_at(redis, one, 1);
    listen_at(redis, other, 2);
    redis_fixture_run(redis, "FLUSHALL");
    g_assert_cmpint(look_as_newcomer(redis, "flushed").closed_for, ==, BACKEND_RECESS);
    probe_await_ring(one);
    probe_await_ring(other);
    g_assert_true(look(one).restarted);
    g_assert_false(look(one).restarted);
    g_clear_pointer(&other, probe_free);
    probe_assert_listens(one, 1, redis);
}

static void test_nothing_commits_unawares(const void *redis) {
    g_autoptr(probe) client = join(redis, "writer");
    g_autoptr(GBytes) value = probe_bytes("a");
    struct cell cell = {.name = CELL_A, .next = value, .keep_for = USEC_HOUR};
    struct swap swap = {.cells = (struct cell *[]){&cell}, .cell_count = 1, .guarded = true};
    g_assert_false(probe_swap(client, &swap));
    g_assert_true(probe_swap(client, &swap));
    redis_fixture_run(redis, "FLUSHALL");
    g_assert_false(probe_swap(client, &swap));
    g_assert_true(swap.restarted);
    g_assert_true(probe_swap(client, &swap));
    redis_fixture_await(redis, "keys=2,expires=2,", "INFO keyspace");
}

static void test_writes_renew_it(const void *redis) {
    redis_fixture_run(redis, "FLUSHALL");
    g_autoptr(probe) client = join(redis, "renewed");
    look(client);
    g_autofree char *key = redis_fixture_ask(redis, "KEYS *:era");
    redis_fixture_run(redis, "EXPIRE %s 1000", key);
    client->guarded = true;
    g_assert_true(probe_put(client, CELL_A, NULL, "a"));
    g_autofree char *left = redis_fixture_ask(redis, "TTL %s", key);
    g_assert_cmpint(g_ascii_strtoll(left, NULL, 10), >, 1000);
}

static void test_prolonging_is_no_new_loss(const void *redis) {
    g_autoptr(probe) witness = join(redis, "prolonged");
    g_autoptr(probe) other = join(redis, "prolonged");
    look(other);
    const uint64_t nobody = 1;
    struct swap swap = {.rings = &nobody,
                        .ring_count = 1,
                        .guarded = true,
                        .prolongs_to = look(witness).time + USEC_HOUR};
    g_assert_true(probe_swap(witness, &swap));
    swap = look(other);
    g_assert_false(swap.committed);
    g_assert_false(swap.restarted);
    g_assert_cmpint(swap.closed_for, ==, BACKEND_RECESS);
}

static void test_without_info(const void *redis) {
    redis_fixture_run(redis, "ACL SETUSER default -info");
    g_assert_cmpint(look_as_newcomer(redis, "blind").closed_for, ==, BACKEND_RECESS);
    g_autoptr(probe) client = join(redis, "blind");
    look(client);
    look_as_newcomer(redis, "blind");
    g_assert_false(look(client).restarted);
    redis_fixture_run(redis, "ACL SETUSER default +info");
}

/* The replica has the era, and has been running for longer than the recess. */
static void test_failover(const void *data) {
    const struct redis_fixture *replica = data;
    struct redis_fixture *master = redis_fixture_new("");
    look_as_newcomer(master, "id");
    redis_fixture_run(replica, "REPLICAOF 127.0.0.1 %d", master->port);
    redis_fixture_await(replica, "master_link_status:up", "INFO replication");
    redis_fixture_run(replica, "REPLICAOF NO ONE");
    g_assert_cmpint(look_as_newcomer(replica, "id").closed_for, ==, BACKEND_RECESS);
    g_assert_cmpint(look_as_newcomer(replica, "never copied").closed_for, ==, BACKEND_RECESS);
    redis_fixture_free(master);
}

static void grow_old(const struct redis_fixture *redis) {
    for (bool young = true; young; g_usleep(20 * G_TIME_SPAN_MILLISECOND)) {
        g_autofree char *info = redis_fixture_ask(redis, "INFO server");
        young = g_regex_match_simple("uptime_in_seconds:[01]\\b", info, 0, 0);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    struct redis_fixture *redis = redis_fixture_new(ACL " +info");
    grow_old(redis);
    g_test_add_func("/era/young-server", test_young_server);
    g_test_add_data_func("/era/new-id", redis, test_new_id);
    g_test_add_data_func("/era/flush", redis, test_flush);
    g_test_add_data_func("/era/nothing-commits-unawares", redis, test_nothing_commits_unawares);
    g_test_add_data_func("/era/writes-renew-it", redis, test_writes_renew_it);
    g_test_add_data_func("/era/prolonging", redis, test_prolonging_is_no_new_loss);
    g_test_add_data_func("/era/without-info", redis, test_without_info);
    g_test_add_data_func("/era/failover", redis, test_failover);
    const int status = g_test_run();
    redis_fixture_free(redis);
    return status;
}
