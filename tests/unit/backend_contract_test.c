/* What backend.h promises, asked of every backend in the same words. */
#include "backend_probe.h"
#include "redis_fixture.h"

#include <sys/wait.h>
#include <unistd.h>

/* Where the clients of one test meet. */
struct place {
    struct redis_fixture *redis; /* Either this, */
    const char *state_dir;       /* or this. */
};

static probe *join(const struct place *place, const char *id) {
    return place->redis ? probe_redis(place->redis->url, "ratelim", id, PROBE_PATIENCE)
                        : probe_sqlite(place->state_dir, id, PROBE_PATIENCE);
}

static void test_swaps_only_what_was_seen(const struct place *place) {
    g_autoptr(probe) one = join(place, "id");
    g_autoptr(probe) other = join(place, "id");
    g_assert_null(probe_get(one, CELL_A));
    g_assert_false(probe_put(one, CELL_A, "never there", "x"));
    g_assert_null(one->value);

    g_assert_true(probe_put(one, CELL_A, NULL, "first"));
    g_assert_false(probe_put(other, CELL_A, NULL, "x"));
    g_assert_cmpstr(other->value, ==, "first");
    g_assert_true(probe_put(other, CELL_A, "first", "second"));
    g_assert_false(probe_put(one, CELL_A, "first", "x"));
    g_assert_cmpstr(one->value, ==, "second");
    g_assert_false(one->swap.restarted);
}

static void test_versions(const struct place *place) {
    static const struct {
        const char *stored, *seen;
        bool same;
    } rows[] = {
        {"0123456789abcdef-one", "0123456789abcdef-other", true},
        {"0123456789abcdef", "0123456789abcdef-longer", true},
        {"0123456789abcdef", "0123456789abcdeF", false},
        {"short", "shorter", false},
        {"shorter", "short", false},
        {"", "", true},
        {"", NULL, false},
        {"x", "", false},
    };
    g_autoptr(probe) client = join(place, "id");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *name = g_strdup_printf("%032zx", i);
        g_assert_true(probe_put(client, name, NULL, rows[i].stored));
        g_assert_cmpint(probe_put(client, name, rows[i].seen, "new"), ==, rows[i].same);
        g_assert_cmpstr(probe_get(client, name), ==, rows[i].same ? "new" : rows[i].stored);
    }
}

static void test_all_or_nothing(const struct place *place) {
    g_autoptr(probe) client = join(place, "id");
    g_assert_true(probe_put(client, CELL_B, NULL, "b"));
    g_autoptr(GBytes) next = probe_bytes("a");
    struct cell written = {.name = CELL_A, .next = next, .keep_for = USEC_HOUR};
    struct cell checked = {.name = CELL_B};
    struct swap swap = {.cells = (struct cell *[]){&written, &checked}, .cell_count = 2};

    g_assert_false(probe_swap(client, &swap));
    g_assert_null(probe_get(client, CELL_A));
    g_assert_true(probe_swap(client, &swap));
    g_assert_cmpstr(probe_get(client, CELL_A), ==, "a");
    g_assert_cmpstr(probe_get(client, CELL_B), ==, "b");
    g_bytes_unref(checked.seen);
}

static void test_any_bytes_as_a_value(const struct place *place) {
    const size_t size = 1 << 20;
    guint8 *data = g_malloc(size);
    for (size_t i = 0; i < size; i++) {
        data[i] = (guint8)(i * 31 + i / 256);
    }
    g_autoptr(GBytes) value = g_bytes_new_take(data, size);
    g_autoptr(probe) client = join(place, "id");
    struct cell cell = {.name = CELL_A, .next = value, .keep_for = USEC_HOUR};
    struct swap swap = {.cells = (struct cell *[]){&cell}, .cell_count = 1};
    g_assert_true(probe_swap(client, &swap));
    g_assert_false(probe_swap(client, &swap));
    g_assert_true(g_bytes_equal(cell.seen, value));
    g_assert_true(probe_swap(client, &swap));
    g_bytes_unref(cell.seen);
}

static void test_any_bytes_as_an_id(const struct place *place) {
    g_autofree char *long_id = g_strnfill(100000, 'x');
    const char *const ids[] = {"",   "a",    "A",      "../../a", "/",        ".",    "*",
                               "{}", "{a}b", "%s%n%b", "a b\r\n", "\xff\xfe", long_id};
    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++) {
        g_autoptr(probe) client = join(place, ids[i]);
        g_assert_true(probe_put(client, CELL_A, NULL, ids[i]));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++) {
        g_autoptr(probe) client = join(place, ids[i]);
        g_assert_cmpstr(probe_get(client, CELL_A), ==, ids[i]);
        g_autofree char *names = probe_list(client);
        g_assert_cmpstr(names, ==, CELL_A);
    }
}

static void test_clock(const struct place *place) {
    g_autoptr(probe) client = join(place, "id");
    struct swap swap = {0};
    const usec before = usec_unix();
    g_assert_true(probe_swap(client, &swap));
    g_assert_cmpint(swap.time, >=, before);
    g_assert_cmpint(swap.time, <=, usec_unix());
    g_assert_false(swap.restarted);

    g_assert_false(probe_put(client, CELL_A, "a conflict", "x"));
    g_assert_cmpint(client->swap.time, >=, swap.time);
}

static void test_expiry(const struct place *place) {
    g_autoptr(probe) client = join(place, "id");
    g_assert_true(probe_put(client, CELL_B, NULL, "lasting"));
    g_autoptr(GBytes) next = probe_bytes("brief");
    static const usec lives[] = {0, 1, 30 * USEC_MS};
    for (size_t i = 0; i < G_N_ELEMENTS(lives); i++) {
        struct cell cell = {.name = CELL_A, .next = next, .keep_for = lives[i]};
        struct swap swap = {.cells = (struct cell *[]){&cell}, .cell_count = 1};
        g_assert_true(probe_swap(client, &swap));
        while (probe_get(client, CELL_A)) {
            g_assert_cmpint(client->swap.time - swap.time, <, PROBE_PATIENCE);
            g_usleep(1000);
        }
        g_assert_cmpint(usec_unix() - swap.time, >=, lives[i]);
    }
    g_autofree char *names = probe_list(client);
    g_assert_cmpstr(names, ==, CELL_B);
}

/* More than one page of Redis's SCAN. */
static void test_many_cells(const struct place *place) {
    enum {
        COUNT = 3000
    };
    g_autoptr(GBytes) next = probe_bytes("x");
    g_autofree struct cell *cells = g_new(struct cell, COUNT);
    g_autofree struct cell **pointers = g_new(struct cell *, COUNT);
    g_autoptr(GString) expected = g_string_new(NULL);
    for (size_t i = 0; i < COUNT; i++) {
        cells[i] = (struct cell){.next = next, .keep_for = USEC_HOUR};
        g_snprintf(cells[i].name, sizeof(cells[i].name), "%032zx", i);
        g_string_append_printf(expected, "%s%s", i > 0 ? " " : "", cells[i].name);
        pointers[i] = &cells[i];
    }
    g_autoptr(probe) client = join(place, "id");
    g_autofree char *none = probe_list(client);
    g_assert_cmpstr(none, ==, "");
    g_assert_true(probe_swap(client, &(struct swap){.cells = pointers, .cell_count = COUNT}));
    g_autofree char *all = probe_list(client);
    g_assert_cmpstr(all, ==, expected->str);
}

static void test_bell(const struct place *place) {
    g_autoptr(probe) ringer = join(place, "id");
    g_autoptr(probe) listener = join(place, "id");
    probe_ring(ringer, 99); /* Nobody. */
    probe_listen(listener, UINT64_MAX);
    /* The first ring comes before the listener's loop has ever run. */
    for (int i = 0; i < 3; i++) {
        probe_ring(ringer, UINT64_MAX);
        probe_await_ring(listener);
    }
    probe_ring(listener, UINT64_MAX);
    probe_await_ring(listener);
}

static void test_bell_stays_silent(const struct place *place) {
    g_autoptr(probe) ringer = join(place, "id");
    g_autoptr(probe) stranger = join(place, "another id");
    g_autoptr(probe) listener = join(place, "id");
    probe_listen(listener, 1);
    g_assert_true(probe_put(listener, CELL_A, NULL, "a"));

    probe_ring(ringer, 2);
    probe_ring(stranger, 1);
    struct cell stale = {.name = CELL_A};
    struct swap swap = {.cells = (struct cell *[]){&stale},
                        .cell_count = 1,
                        .rings = (const uint64_t[]){1},
                        .ring_count = 1};
    g_assert_false(probe_swap(ringer, &swap));
    probe_idle(listener, 50 * USEC_MS);
    g_assert_cmpuint(listener->rings, ==, 0);

    g_assert_true(probe_swap(ringer, &swap));
    probe_await_ring(listener);
    g_bytes_unref(stale.seen);
}

/* probe_free checks that nothing is left to call back. */
static void test_free_during_an_operation(const struct place *place) {
    for (int turns = 0; turns < 6; turns++) {
        struct swap swap = {0};
        g_autoptr(probe) client = join(place, "id");
        probe_start(client, &swap);
        probe_listen(client, 1);
        for (int i = 0; i < turns && client->pending > 0; i++) {
            event_base_loop(client->base, EVLOOP_ONCE);
        }
    }
}

static void free_backend(const GError *error, void *data) {
    g_assert_no_error(error);
    struct backend **backend = data;
    (*backend)->ops->free(*backend);
    *backend = NULL;
}

static void test_free_from_the_callback(const struct place *place) {
    probe *client = join(place, "id");
    struct swap swap = {0};
    probe_listen(client, 1);
    client->backend->ops->swap(client->backend, &swap, free_backend, &client->backend);
    g_assert_cmpint(event_base_dispatch(client->base), ==, 1);
    g_assert_null(client->backend);
    event_base_free(client->base);
    g_free(client);
}

static void count_up(const struct place *place, int times) {
    g_autoptr(probe) client = join(place, "id");
    g_autofree char *seen = NULL;
    while (times > 0) {
        g_autofree char *next =
            g_strdup_printf("%" G_GINT64_FORMAT, seen ? g_ascii_strtoll(seen, NULL, 10) + 1 : 1);
        const bool committed = probe_put(client, CELL_A, seen, next);
        g_assert_no_error(client->error);
        g_free(seen);
        seen = g_strdup(committed ? next : client->value);
        times -= committed;
    }
}

/* They are let go together, on a store that nobody has used yet. */
static void test_sixty_processes(const struct place *place) {
    int gate[2];
    g_assert_no_errno(pipe(gate));
    pid_t children[60];
    for (size_t i = 0; i < G_N_ELEMENTS(children); i++) {
        g_assert_no_errno(children[i] = fork());
        if (children[i] == 0) {
            close(gate[1]);
            g_assert_no_errno((int)read(gate[0], &(char){0}, 1));
            count_up(place, 5);
            _exit(0);
        }
    }
    close(gate[0]);
    close(gate[1]);
    for (size_t i = 0; i < G_N_ELEMENTS(children); i++) {
        int status = -1;
        waitpid(children[i], &status, 0);
        g_assert_cmpint(status, ==, 0);
    }
    g_autoptr(probe) client = join(place, "id");
    g_assert_cmpstr(probe_get(client, CELL_A), ==, "300");
}

static const struct clause {
    const char *name;
    void (*test)(const struct place *place);
} clauses[] = {
    {"swaps-only-what-was-seen", test_swaps_only_what_was_seen},
    {"versions", test_versions},
    {"all-or-nothing", test_all_or_nothing},
    {"any-bytes-as-a-value", test_any_bytes_as_a_value},
    {"any-bytes-as-an-id", test_any_bytes_as_an_id},
    {"clock", test_clock},
    {"expiry", test_expiry},
    {"many-cells", test_many_cells},
    {"bell", test_bell},
    {"bell-stays-silent", test_bell_stays_silent},
    {"free-during-an-operation", test_free_during_an_operation},
    {"free-from-the-callback", test_free_from_the_callback},
    {"sixty-processes", test_sixty_processes},
};

static void on_sqlite(const void *data) {
    const struct clause *clause = data;
    clause->test(&(struct place){.state_dir = probe_folder()});
}

static void on_server(const struct clause *clause, const char *program) {
    g_autoptr(redis_fixture) redis = redis_fixture_new_program(program, "");
    clause->test(&(struct place){.redis = redis});
}

static void on_redis(const void *clause) {
    on_server(clause, "redis-server");
}

static void on_valkey(void) {
    g_autofree char *program = g_find_program_in_path("valkey-server");
    if (!program) {
        g_test_skip("valkey-server is not on the PATH");
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(clauses); i++) {
        g_test_message("%s", clauses[i].name);
        on_server(&clauses[i], program);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(clauses); i++) {
        g_autofree char *sqlite = g_strconcat("/backend/sqlite/", clauses[i].name, NULL);
        g_autofree char *redis = g_strconcat("/backend/redis/", clauses[i].name, NULL);
        g_test_add_data_func(sqlite, &clauses[i], on_sqlite);
        g_test_add_data_func(redis, &clauses[i], on_redis);
    }
    g_test_add_func("/backend/valkey", on_valkey);
    return g_test_run();
}
