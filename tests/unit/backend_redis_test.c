/* The Redis backend with one server: logging in, its keys, and the ways in which a server fails. */
#include "backend_probe.h"
#include "redis_fixture.h"
#include "store/backend/redis.h"

#include <signal.h>
#include <sys/wait.h>

#define SECRET "hunter2"

/* `login` and `path` go before and after the address. */
static probe *join_as(const struct redis_fixture *redis, const char *login, const char *path) {
    g_autofree char *url = g_strdup_printf("redis://%s127.0.0.1:%d%s", login, redis->port, path);
    return probe_redis(url, "ratelim", "id", PROBE_PATIENCE);
}

static probe *join(const struct redis_fixture *redis) {
    return join_as(redis, "", "");
}

static void assert_reply(const struct redis_fixture *redis, const char *command,
                         const char *expected) {
    g_autofree char *reply = redis_fixture_ask(redis, command);
    g_assert_cmpstr(reply, ==, expected);
}

/* Use every command that the backend has. */
static void exercise(probe *client) {
    probe_listen(client, 1);
    g_assert_true(probe_put(client, CELL_A, probe_get(client, CELL_A), "a"));
    g_autofree char *names = probe_list(client);
    g_assert_cmpstr(names, ==, CELL_A);
    g_assert_cmpuint(client->rings, ==, 0);
    probe_ring(client, 1);
    probe_await_ring(client);
}

static void assert_works(const struct redis_fixture *redis, const char *login, const char *path) {
    g_autoptr(probe) client = join_as(redis, login, path);
    exercise(client);
}

static void assert_rejected(const struct redis_fixture *redis, const char *login, const char *path,
                            const char *words) {
    g_autoptr(probe) client = join_as(redis, login, path);
    probe_assert_fails(client, ERROR_USAGE, words);
    g_assert_null(strstr(client->error->message, SECRET));

    /* A read is sent without waiting for the login. */
    struct swap read = {0};
    probe_start(client, &read);
    g_assert_false(probe_finish(client));
    g_assert_error(client->error, ERROR_DOMAIN, ERROR_USAGE);
    g_assert_null(strstr(client->error->message, SECRET));
    assert_reply(redis, "DBSIZE", "0");
}

static void test_password(void) {
    g_autoptr(redis_fixture) redis = redis_fixture_new("requirepass \"" SECRET " @/:%s\"");
    assert_rejected(redis, "", "", "give a password");
    assert_rejected(redis, ":" SECRET "@", "", "check the user and password");
    assert_works(redis, ":" SECRET "%20%40%2F:%25s@", "");
    assert_works(redis, "default:" SECRET "%20%40%2F:%25s@", "");
}

/* The default user could write, and must not be fallen back on. */
static void test_unwanted_password(void) {
    g_autoptr(redis_fixture) open = redis_fixture_new("");
    assert_rejected(open, ":" SECRET "@", "", "check the user and password");
    assert_rejected(open, "nobody:" SECRET "@", "", "check the user and password");
    g_autoptr(redis_fixture) echoing = redis_fixture_new("rename-command AUTH \"\"");
    assert_rejected(echoing, ":" SECRET "@", "", "unknown command");
}

static void test_acl(void) {
    g_autoptr(redis_fixture) redis =
        redis_fixture_new("user default off\n"
                          "user least on >" SECRET " " LEAST_PERMISSIONS "\n"
                          "user elsewhere on >" SECRET " ~other:* +@all\n"
                          "user noscripts on >" SECRET " ~* +@all -@scripting\n"
                          "user notime on >" SECRET " ~* +@all -time");
    assert_rejected(redis, "least:not" SECRET "@", "", "check the user and password");
    assert_rejected(redis, "elsewhere:" SECRET "@", "", "ACL");
    assert_rejected(redis, "noscripts:" SECRET "@", "", "ACL");
    assert_rejected(redis, "notime:" SECRET "@", "", "ACL");
    assert_rejected(redis, "least:" SECRET "@", "/1", "ACL");
    assert_works(redis, "least:" SECRET "@", "");
}

static void test_no_lists_without_expiry(void) {
    g_autoptr(redis_fixture) redis =
        redis_fixture_new("user hoarder on >" SECRET " ~* +@all -pexpire");
    g_autoptr(probe) client = join_as(redis, "hoarder:" SECRET "@", "");
    const uint64_t waiter = 1;
    struct swap *swaps[] = {&(struct swap){.guarded = true},
                            &(struct swap){.rings = &waiter, .ring_count = 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(swaps); i++) {
        probe_start(client, swaps[i]);
        g_assert_false(probe_finish(client));
        assert_reply(redis, "DBSIZE", "0");
    }
}

static void test_databases(void) {
    g_autoptr(redis_fixture) redis = redis_fixture_new("");
    assert_rejected(redis, "", "/16", "database number");
    assert_works(redis, "", "/3");
    assert_works(redis, "", "?db=4");
    assert_reply(redis, "DBSIZE", "0");
    redis_fixture_await(redis, "db3:keys=1,", "INFO keyspace");
    redis_fixture_await(redis, "db4:keys=1,", "INFO keyspace");
}

static void test_unix_socket(void) {
    g_autoptr(redis_fixture) redis = redis_fixture_new("requirepass " SECRET);
    g_autofree char *url = g_strdup_printf("unix://:" SECRET "@%s?db=2", redis->socket);
    g_autoptr(probe) client = probe_redis(url, "ratelim", "id", PROBE_PATIENCE);
    exercise(client);
    redis_fixture_await(redis, "db2:keys=1,", "INFO keyspace");
    redis_fixture_kill(redis);
    probe_assert_fails(client, ERROR_STORE, redis->socket);
    probe_assert_fails(client, ERROR_STORE, "refused");
}

static void test_noscript(void) {
    g_autoptr(redis_fixture) redis = redis_fixture_new("");
    g_autoptr(probe) client = join(redis);
    g_assert_true(probe_put(client, CELL_A, NULL, "1"));
    redis_fixture_run(redis, "SCRIPT FLUSH");
    g_assert_true(probe_put(client, CELL_A, "1", "2"));
    g_assert_false(client->swap.restarted);
    g_assert_true(probe_put(client, CELL_A, "2", "3"));
    g_autofree char *calls = redis_fixture_ask(redis, "INFO commandstats");
    g_assert_nonnull(strstr(calls, "cmdstat_eval:calls=2,"));
    g_assert_nonnull(strstr(calls, "cmdstat_evalsha:calls=3,"));
}

static void test_every_key_expires(void) {
    g_autoptr(redis_fixture) redis = redis_fixture_new("");
    g_autoptr(probe) client = probe_redis(redis->url, "ratelim", SECRET, PROBE_PATIENCE);
    g_assert_true(probe_put(client, CELL_A, NULL, "1"));
    g_assert_true(probe_put(client, CELL_A, "1", "2"));
    for (int i = 0; i < 3; i++) {
        probe_ring(client, 7);
    }
    redis_fixture_await(redis, "db0:keys=2,expires=2,", "INFO keyspace");
    assert_reply(redis, "KEYS *" SECRET "*", "");
    g_autofree char *bell = redis_fixture_ask(redis, "KEYS ratelim:*:bell:*");
    g_autofree char *rings = redis_fixture_ask(redis, "LLEN %s", bell);
    g_assert_cmpstr(rings, ==, "1");
}

static void test_slowest_round_trip(void) {
    struct redis_fixture *redis = redis_fixture_new("");
    g_autoptr(probe) client = join(redis);
    /* The first swap of a client never commits. */
    struct swap distant = {.guarded = true, .round_trip = USEC_MINUTE};
    g_assert_false(probe_swap(client, &distant));
    struct swap nearer = {.guarded = true, .round_trip = USEC_SECOND};
    probe_swap(client, &nearer);
    struct swap alike = {.guarded = true, .round_trip = USEC_MINUTE};
    probe_swap(client, &alike);
    struct swap look = {.guarded = true};
    probe_swap(client, &look);
    g_assert_cmpint(look.slowest, ==, USEC_MINUTE);
    g_assert_cmpint(look.slowest_at, ==, nearer.slowest_at);
    g_assert_cmpint(look.slowest_at, >, 0);
    redis_fixture_await(redis, "keys=2,expires=2,", "INFO keyspace");
    redis_fixture_free(redis);
}

static void test_any_bytes_as_a_prefix(void) {
    static const char *const prefixes[] = {"a", "*", "?", "[a]", "\\a", "", "{}", "a b\r\n\xff%s"};
    g_autoptr(redis_fixture) redis = redis_fixture_new("");
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        g_autoptr(probe) client = probe_redis(redis->url, prefixes[i], "id", PROBE_PATIENCE);
        g_autofree char *name = g_strdup_printf("%032zx", i);
        g_assert_true(probe_put(client, name, NULL, "x"));
        g_autofree char *names = probe_list(client);
        g_assert_cmpstr(names, ==, name);
    }
}

static void test_foreign_key(void) {
    g_autoptr(redis_fixture) redis = redis_fixture_new("");
    g_autoptr(probe) client = join(redis);
    g_assert_true(probe_put(client, CELL_A, NULL, "a"));
    g_autofree char *key = redis_fixture_ask(redis, "KEYS *");
    redis_fixture_run(redis, "DEL %s", key);
    redis_fixture_run(redis, "SADD %s member", key);
    g_assert_false(probe_put(client, CELL_A, "a", "b"));
    g_assert_error(client->error, ERROR_DOMAIN, ERROR_STATE);
}

static void test_restart(void) {
    g_autoptr(redis_fixture) redis = redis_fixture_new("");
    g_autoptr(probe) client = join(redis);
    probe_listen(client, 1);
    g_assert_true(probe_put(client, CELL_A, NULL, "a"));
    redis_fixture_kill(redis);
    probe_await_ring(client);
    probe_assert_fails(client, ERROR_STORE, redis->url + strlen("redis://"));

    redis_fixture_restart(redis);
    g_autofree char *names = probe_list(client); /* A listing must not use up the news. */
    g_assert_cmpstr(names, ==, "");
    g_assert_false(probe_put(client, CELL_A, "a", "b"));
    g_assert_true(client->swap.restarted);
    g_assert_true(probe_put(client, CELL_A, NULL, "b"));
    g_assert_false(client->swap.restarted);

    probe_assert_listens(client, 1, redis);
}

static void test_dropped_connection(void) {
    g_autoptr(redis_fixture) redis =
        redis_fixture_new("user least on >" SECRET " " LEAST_PERMISSIONS);
    g_autoptr(probe) client = join(redis);
    g_autoptr(probe) without_info = join_as(redis, "least:" SECRET "@", "");
    probe_listen(client, 1);
    probe_listen(without_info, 2);
    g_assert_true(probe_put(client, CELL_A, NULL, "a"));
    g_assert_true(probe_put(without_info, CELL_B, NULL, "b"));
    redis_fixture_run(redis, "CLIENT KILL TYPE normal");

    probe_await_ring(client);
    g_assert_true(probe_put(client, CELL_A, "a", "b"));
    g_assert_false(client->swap.restarted);
    probe_await_ring(without_info);
    g_assert_true(probe_put(without_info, CELL_B, "b", "c"));
    g_assert_true(without_info->swap.restarted);
}

/* As when the server's `timeout` or a proxy closes it, while the process is busy elsewhere. */
static void test_connection_dropped_unnoticed(void) {
    g_autoptr(redis_fixture) redis = redis_fixture_new("");
    g_autoptr(probe) client = join(redis);
    g_assert_true(probe_put(client, CELL_A, NULL, "a"));
    redis_fixture_run(redis, "CLIENT KILL TYPE normal");
    redis_fixture_await(redis, "connected_clients:1\r", "INFO clients");
    g_assert_true(probe_put(client, CELL_A, "a", "b"));
}

static void put_until_answered(probe *client, const char *name, const char *seen,
                               const char *next) {
    const usec deadline = usec_now() + PROBE_PATIENCE;
    while (!probe_put(client, name, seen, next) && client->error) {
        g_assert_cmpint(usec_now(), <, deadline);
    }
}

static void test_timeout(void) {
    const usec timeout = 80 * USEC_MS;
    g_autoptr(redis_fixture) redis = redis_fixture_new("");
    g_autoptr(probe) client = probe_redis(redis->url, "ratelim", "id", timeout);
    put_until_answered(client, CELL_A, NULL, "a");

    kill(redis->pid, SIGSTOP);
    waitpid(redis->pid, NULL, WUNTRACED);
    /* On the connection that was up, and then on a new one. */
    for (int i = 0; i < 2; i++) {
        const usec start = usec_now();
        probe_assert_fails(client, ERROR_STORE, "--store-timeout");
        g_assert_cmpint(usec_now() - start, >=, timeout / 2);
    }
    kill(redis->pid, SIGCONT);

    /* The late replies must not be taken for this one's. */
    put_until_answered(client, CELL_A, NULL, "b");
    g_assert_false(client->swap.committed);
    g_assert_cmpstr(client->value, ==, "a");
    g_assert_false(client->swap.restarted);
}

static void test_passing_refusals(void) {
    static const struct {
        const char *setting, *refusal;
    } rows[] = {{"maxmemory", "OOM"}, {"min-replicas-to-write", "NOREPLICAS"}};
    g_autoptr(redis_fixture) redis = redis_fixture_new("");
    g_autoptr(probe) client = join(redis);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        redis_fixture_run(redis, "CONFIG SET %s 1", rows[i].setting);
        probe_assert_fails(client, ERROR_STORE, rows[i].refusal);
        redis_fixture_run(redis, "CONFIG SET %s 0", rows[i].setting);
        g_assert_true(probe_put(client, CELL_A, NULL, "a"));
        redis_fixture_run(redis, "FLUSHALL");
    }
}

#ifdef HAVE_HIREDIS_SSL

/* Make NAME.crt, for 127.0.0.1 only, and NAME.key. */
static char *make_certificate(const char *folder, const char *name) {
    g_autofree char *command = g_strdup_printf(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=%s "
        "-addext subjectAltName=IP:127.0.0.1 -out '%s/%s.crt' -keyout '%s/%s.key'",
        name, folder, name, folder, name);
    g_autofree char *chatter = NULL;
    int status = -1;
    g_spawn_command_line_sync(command, NULL, &chatter, &status, NULL);
    g_assert_cmpint(status, ==, 0);
    return g_strdup_printf("%s/%s.crt", folder, name);
}

static probe *join_tls(const char *host, int port, const char *trusted) {
    g_setenv("SSL_CERT_FILE", trusted, true);
    g_autofree char *url = g_strdup_printf("rediss://:" SECRET "@%s:%d", host, port);
    return probe_redis(url, "ratelim", "id", PROBE_PATIENCE);
}

static void test_tls(void) {
    const char *folder = probe_folder();
    g_autofree char *own = make_certificate(folder, "own");
    g_autofree char *other = make_certificate(folder, "other");
    g_autofree char *config = g_strdup_printf("tls-cert-file \"%s\"\ntls-key-file \"%s/own.key\"\n"
                                              "tls-auth-clients no\nrequirepass " SECRET,
                                              own, folder);
    g_autoptr(redis_fixture) redis = redis_fixture_new(config);
    redis_fixture_run(redis, "CONFIG SET tls-port %d", redis->spare_port);

    g_autoptr(probe) distrustful = join_tls("127.0.0.1", redis->spare_port, other);
    probe_assert_fails(distrustful, ERROR_USAGE, "SSL_CERT_FILE");
    g_autoptr(probe) misnamed = join_tls("localhost", redis->spare_port, own);
    probe_assert_fails(misnamed, ERROR_USAGE, "mismatch");

    g_autoptr(probe) client = join_tls("127.0.0.1", redis->spare_port, own);
    exercise(client);
    g_autofree char *large = g_strnfill(1 << 20, 'x');
    g_assert_true(probe_put(client, CELL_B, NULL, large));
    g_assert_cmpstr(probe_get(client, CELL_B), ==, large);

    redis_fixture_kill(redis);
    probe_await_ring(client);
    probe_assert_fails(client, ERROR_STORE, "refused");
}

#else

static void test_tls(void) {
    g_test_skip("this build's hiredis has no TLS");
}

static void test_tls_is_refused(void) {
    g_autoptr(GError) error = NULL;
    g_assert_null(redis_backend_new(NULL, "rediss://127.0.0.1:1", "ratelim", "id", 1, &error));
    g_assert_error(error, ERROR_DOMAIN, ERROR_USAGE);
    g_assert_nonnull(strstr(error->message, "install hiredis"));
}

#endif

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/redis/password", test_password);
    g_test_add_func("/redis/unwanted-password", test_unwanted_password);
    g_test_add_func("/redis/acl", test_acl);
    g_test_add_func("/redis/no-lists-without-expiry", test_no_lists_without_expiry);
    g_test_add_func("/redis/databases", test_databases);
    g_test_add_func("/redis/unix-socket", test_unix_socket);
    g_test_add_func("/redis/noscript", test_noscript);
    g_test_add_func("/redis/every-key-expires", test_every_key_expires);
    g_test_add_func("/redis/slowest-round-trip", test_slowest_round_trip);
    g_test_add_func("/redis/any-bytes-as-a-prefix", test_any_bytes_as_a_prefix);
    g_test_add_func("/redis/foreign-key", test_foreign_key);
    g_test_add_func("/redis/restart", test_restart);
    g_test_add_func("/redis/dropped-connection", test_dropped_connection);
    g_test_add_func("/redis/connection-dropped-unnoticed", test_connection_dropped_unnoticed);
    g_test_add_func("/redis/timeout", test_timeout);
    g_test_add_func("/redis/passing-refusals", test_passing_refusals);
    g_test_add_func("/redis/tls", test_tls);
#ifndef HAVE_HIREDIS_SSL
    g_test_add_func("/redis/tls-is-refused", test_tls_is_refused);
#endif
    return g_test_run();
}
