/* The Redis backend with a cluster of three masters. Forming one is slow, so the tests share it. */
#include "backend_probe.h"

#define NODES 3
#define SLOTS 16384

struct cluster {
    struct redis_fixture *nodes[NODES];
};

static void form(struct cluster *cluster) {
    for (int i = 0; i < NODES; i++) {
        struct redis_fixture *node =
            redis_fixture_new("cluster-enabled yes\nuser default on nopass " LEAST_PERMISSIONS
                              " ~* +info +select +asking +cluster|slots");
        redis_fixture_run(node, "CLUSTER SET-CONFIG-EPOCH %d", i + 1);
        redis_fixture_run(node, "CLUSTER ADDSLOTSRANGE %d %d", i * SLOTS / NODES,
                          (i + 1) * SLOTS / NODES - 1);
        for (int j = 0; j < i; j++) {
            redis_fixture_run(node, "CLUSTER MEET 127.0.0.1 %d %d", cluster->nodes[j]->port,
                              cluster->nodes[j]->spare_port);
        }
        cluster->nodes[i] = node;
    }
    for (int i = 0; i < NODES; i++) {
        redis_fixture_await(cluster->nodes[i], "cluster_state:ok", "CLUSTER INFO");
    }
}

static probe *join(const struct redis_fixture *node, const char *prefix) {
    return probe_redis(node->url, prefix, "id", PROBE_PATIENCE);
}

/* Where the keys with a prefix are. The strings are freed when the test ends. */
struct home {
    struct redis_fixture *node, *next_node;
    char *key; /* Of CELL_A. */
    char *slot;
};

static struct home find_home(const struct cluster *cluster, const char *prefix) {
    for (int i = 0; i < NODES; i++) {
        struct home home = {.node = cluster->nodes[i],
                            .next_node = cluster->nodes[(i + 1) % NODES]};
        home.key = redis_fixture_ask(home.node, "KEYS %s:*" CELL_A, prefix);
        g_test_queue_free(home.key);
        if (*home.key) {
            home.slot = redis_fixture_ask(home.node, "CLUSTER KEYSLOT %s", home.key);
            g_test_queue_free(home.slot);
            return home;
        }
    }
    g_assert_not_reached();
}

static void set_slot(const struct redis_fixture *node, const struct home *home, const char *state,
                     const struct redis_fixture *other) {
    g_autofree char *id = redis_fixture_ask(other, "CLUSTER MYID");
    redis_fixture_run(node, "CLUSTER SETSLOT %s %s %s", home->slot, state, id);
}

static void start_migration(const struct home *home) {
    set_slot(home->next_node, home, "IMPORTING", home->node);
    set_slot(home->node, home, "MIGRATING", home->next_node);
}

static void move_key(const struct home *home) {
    redis_fixture_run(home->node, "MIGRATE 127.0.0.1 %d %s 0 30000 AUTH2 fixture any",
                      home->next_node->port, home->key);
}

static void end_migration(const struct home *home) {
    set_slot(home->next_node, home, "NODE", home->next_node);
    set_slot(home->node, home, "NODE", home->next_node);
}

static void test_any_node_will_do(const void *data) {
    const struct cluster *cluster = data;
    static const char *const prefixes[] = {"plain", "{}", "{", "a{b}"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        for (int j = 0; j < NODES; j++) {
            g_autoptr(probe) client = join(cluster->nodes[j], prefixes[i]);
            probe_listen(client, 1);
            g_autofree char *seen = j > 0 ? g_strdup_printf("%d", j - 1) : NULL;
            g_autofree char *next = g_strdup_printf("%d", j);
            g_assert_true(probe_put(client, CELL_A, seen, next));
            g_assert_false(client->swap.restarted);
            g_autoptr(probe) lister = join(cluster->nodes[j], prefixes[i]);
            g_autofree char *names = probe_list(lister);
            g_assert_cmpstr(names, ==, CELL_A);
            probe_ring(lister, 1);
            probe_await_ring(client);
        }
    }
}

static void test_migration(const void *data) {
    const struct cluster *cluster = data;
    g_autoptr(probe) client = join(cluster->nodes[0], "{migrant}");
    probe_listen(client, 1);
    g_assert_true(probe_put(client, CELL_A, NULL, "1"));
    const struct home home = find_home(cluster, "{migrant}");
    start_migration(&home);
    g_assert_true(probe_put(client, CELL_A, "1", "2"));

    move_key(&home);
    redis_fixture_run(home.next_node, "SCRIPT FLUSH");
    g_assert_true(probe_put(client, CELL_A, "2", "3"));
    g_assert_true(probe_put(client, CELL_A, "3", "4"));
    redis_fixture_await(home.node, "errorstat_ASK:", "INFO errorstats");

    /* One key that is there and one that is not: no node will serve this until the move ends. */
    struct cell present = {.name = CELL_A};
    struct cell absent = {.name = CELL_B};
    struct swap swap = {.cells = (struct cell *[]){&present, &absent}, .cell_count = 2};
    probe_start(client, &swap);
    probe_idle(client, 50 * USEC_MS);
    g_assert_cmpuint(client->pending, ==, 1);
    end_migration(&home);
    g_assert_true(probe_finish(client));
    g_autoptr(GBytes) expected = probe_bytes("4");
    g_assert_true(g_bytes_equal(present.seen, expected));
    g_bytes_unref(present.seen);

    g_assert_true(probe_put(client, CELL_A, "4", "5"));
    probe_assert_listens(client, 1, home.next_node);
}

/* The era makes every swap one on several keys, which must not stop it for the whole move. */
static void test_guarded_migration(const void *data) {
    const struct cluster *cluster = data;
    g_autoptr(probe) client = join(cluster->nodes[0], "{guarded}");
    probe_swap(client, &(struct swap){.guarded = true});
    client->guarded = true;
    g_assert_true(probe_put(client, CELL_A, NULL, "1"));
    const struct home home = find_home(cluster, "{guarded}");
    start_migration(&home);
    g_assert_true(probe_put(client, CELL_A, "1", "2"));
    move_key(&home);
    g_assert_cmpstr(probe_get(client, CELL_A), ==, "2");
    g_assert_true(client->swap.restarted);
    /* The grants of a swap that has `restarted` are not used, so that must not go on. */
    g_assert_true(probe_put(client, CELL_A, "2", "3"));
    g_assert_false(client->swap.restarted);
    g_autofree char *era = redis_fixture_ask(home.node, "KEYS {guarded}:*:era");
    move_key(&(struct home){home.node, home.next_node, era, home.slot});
    g_assert_true(probe_put(client, CELL_A, "3", "4"));
    g_assert_false(client->swap.restarted);
    end_migration(&home);
    g_assert_cmpstr(probe_get(client, CELL_A), ==, "4");
    g_assert_true(probe_put(client, CELL_A, "4", "5"));
}

static void test_migration_without_info(const void *data) {
    const struct cluster *cluster = data;
    g_autoptr(probe) client = join(cluster->nodes[0], "{blind}");
    g_assert_true(probe_put(client, CELL_A, NULL, "1"));
    const struct home home = find_home(cluster, "{blind}");
    redis_fixture_run(home.next_node, "ACL SETUSER default -info");
    start_migration(&home);
    move_key(&home);
    g_assert_true(probe_put(client, CELL_A, "1", "2"));
    g_assert_true(client->swap.restarted);
    g_assert_true(probe_put(client, CELL_A, "2", "3"));
    g_assert_false(client->swap.restarted);
    end_migration(&home);
    redis_fixture_run(home.next_node, "ACL SETUSER default +info");
}

static void test_database_number(const void *data) {
    const struct cluster *cluster = data;
    g_autofree char *url = g_strconcat(cluster->nodes[0]->url, "/1", NULL);
    g_autoptr(probe) client = probe_redis(url, "ratelim", "id", PROBE_PATIENCE);
    probe_assert_fails(client, ERROR_USAGE, "database number");
}

/* This breaks the cluster, so it comes last. */
static void test_first_node_dies(const void *data) {
    const struct cluster *cluster = data;
    g_autoptr(probe) writer = join(cluster->nodes[0], "{survivor}");
    g_assert_true(probe_put(writer, CELL_A, NULL, "a"));
    const struct home home = find_home(cluster, "{survivor}");
    for (int i = 0; i < NODES; i++) {
        redis_fixture_run(cluster->nodes[i], "CONFIG SET cluster-require-full-coverage no");
    }
    g_autoptr(probe) client = join(home.next_node, "{survivor}");
    probe_listen(client, 1);
    /* By the second answer, it has been told of the other nodes. */
    g_assert_cmpstr(probe_get(client, CELL_A), ==, "a");
    g_assert_cmpstr(probe_get(client, CELL_A), ==, "a");

    redis_fixture_kill(home.next_node);
    redis_fixture_run(home.node, "CLIENT KILL TYPE normal");
    probe_await_ring(client);
    g_assert_true(probe_put(client, CELL_A, "a", "b"));
    probe_assert_listens(client, 1, home.node);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    struct cluster cluster;
    form(&cluster);
    g_test_add_data_func("/cluster/any-node-will-do", &cluster, test_any_node_will_do);
    g_test_add_data_func("/cluster/migration", &cluster, test_migration);
    g_test_add_data_func("/cluster/guarded-migration", &cluster, test_guarded_migration);
    g_test_add_data_func("/cluster/migration-without-info", &cluster, test_migration_without_info);
    g_test_add_data_func("/cluster/database-number", &cluster, test_database_number);
    g_test_add_data_func("/cluster/first-node-dies", &cluster, test_first_node_dies);
    const int status = g_test_run();
    for (int i = 0; i < NODES; i++) {
        redis_fixture_free(cluster.nodes[i]);
    }
    return status;
}
