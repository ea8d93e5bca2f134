#include "backend_probe.h"

#include "store/backend/redis.h"
#include "store/backend/sqlite.h"

#include <ftw.h>
#include <signal.h>
#include <stdio.h>

static int delete_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *position G_GNUC_UNUSED) {
    return remove(path);
}

void probe_delete_tree(const char *path) {
    g_assert_no_errno(nftw(path, delete_entry, 8, FTW_DEPTH | FTW_PHYS));
}

static void free_folder(void *path) {
    probe_delete_tree(path);
    g_free(path);
}

const char *probe_folder(void) {
    char *path = g_dir_make_tmp("ratelim-state-XXXXXX", NULL);
    g_assert_nonnull(path);
    g_test_queue_destroy(free_folder, path);
    return path;
}

static probe *probe_new(void) {
    signal(SIGPIPE, SIG_IGN);
    probe *self = g_new0(probe, 1);
    self->base = event_base_new();
    return self;
}

probe *probe_sqlite(const char *state_dir, const char *id, usec timeout) {
    probe *self = probe_new();
    self->backend = sqlite_backend_new(self->base, state_dir, id, timeout, &self->error);
    g_assert_no_error(self->error);
    return self;
}

probe *probe_redis(const char *url, const char *prefix, const char *id, usec timeout) {
    probe *self = probe_new();
    self->backend = redis_backend_new(self->base, url, prefix, id, timeout, &self->error);
    g_assert_no_error(self->error);
    return self;
}

void probe_free(probe *self) {
    self->backend->ops->free(self->backend);
    self->pending = 0;
    /* Returns 1 if the backend has left no event behind. */
    g_assert_cmpint(event_base_loop(self->base, EVLOOP_NONBLOCK), ==, 1);
    event_base_free(self->base);
    g_clear_error(&self->error);
    g_free(self->value);
    g_free(self);
}

static void on_done(const GError *error, void *data) {
    probe *self = data;
    g_assert_cmpuint(self->pending, ==, 1);
    self->pending = 0;
    g_clear_error(&self->error);
    self->error = error ? g_error_copy(error) : NULL;
}

/* Counting the operation only afterwards catches a callback from within the call. */
void probe_start(probe *self, struct swap *swap) {
    self->backend->ops->swap(self->backend, swap, on_done, self);
    self->pending++;
}

bool probe_finish(probe *self) {
    while (self->pending > 0) {
        g_assert_cmpint(event_base_loop(self->base, EVLOOP_ONCE), ==, 0);
    }
    return !self->error;
}

bool probe_swap(probe *self, struct swap *swap) {
    probe_start(self, swap);
    probe_finish(self);
    g_assert_no_error(self->error);
    return swap->committed;
}

GBytes *probe_bytes(const char *text) {
    return text ? g_bytes_new(text, strlen(text)) : NULL;
}

static bool swap_one(probe *self, const char *name, const char *seen, const char *next) {
    struct cell cell = {
        .seen = probe_bytes(seen), .next = probe_bytes(next), .keep_for = USEC_HOUR};
    g_strlcpy(cell.name, name, sizeof(cell.name));
    self->swap =
        (struct swap){.cells = (struct cell *[]){&cell}, .cell_count = 1, .guarded = self->guarded};
    probe_start(self, &self->swap);
    const bool ok = probe_finish(self);
    self->swap.cells = NULL;

    g_clear_pointer(&self->value, g_free);
    if (cell.seen) {
        gsize size = 0;
        const char *text = g_bytes_get_data(cell.seen, &size);
        self->value = g_strndup(size > 0 ? text : "", size);
    }
    g_bytes_unref(cell.seen);
    g_bytes_unref(cell.next);
    return ok;
}

bool probe_put(probe *self, const char *name, const char *seen, const char *next) {
    return swap_one(self, name, seen, next) && self->swap.committed;
}

const char *probe_get(probe *self, const char *name) {
    swap_one(self, name, NULL, NULL);
    g_assert_no_error(self->error);
    return self->value;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

char *probe_list(probe *self) {
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    self->backend->ops->list(self->backend, names, on_done, self);
    self->pending++;
    probe_finish(self);
    g_assert_no_error(self->error);
    g_ptr_array_sort(names, compare_names);
    g_ptr_array_add(names, NULL);
    return g_strjoinv(" ", (char **)names->pdata);
}

void probe_assert_fails(probe *self, enum error_code code, const char *words) {
    g_assert_false(probe_put(self, "ffffffffffffffffffffffffffffffff", NULL, "refused"));
    g_assert_error(self->error, ERROR_DOMAIN, (int)code);
    if (!strstr(self->error->message, words)) {
        g_error("\"%s\" is not in: %s", words, self->error->message);
    }
}

static void on_bell(void *data) {
    probe *self = data;
    self->rings++;
}

void probe_listen(probe *self, uint64_t client) {
    self->backend->ops->listen(self->backend, client, on_bell, self);
}

void probe_ring(probe *self, uint64_t client) {
    g_assert_true(probe_swap(self, &(struct swap){.rings = &client, .ring_count = 1}));
}

void probe_idle(probe *self, usec duration) {
    const struct timeval time = usec_to_timeval(duration);
    event_base_loopexit(self->base, &time);
    event_base_dispatch(self->base);
}

void probe_await_ring(probe *self) {
    const usec deadline = usec_now() + PROBE_PATIENCE;
    while (self->rings == 0) {
        g_assert_cmpint(usec_now(), <, deadline);
        probe_idle(self, USEC_MS);
    }
    self->rings = 0;
}

void probe_assert_listens(probe *self, uint64_t client, const struct redis_fixture *redis) {
    const usec deadline = usec_now() + PROBE_PATIENCE;
    for (bool waiting = false; !waiting;) {
        g_assert_cmpint(usec_now(), <, deadline);
        probe_idle(self, USEC_MS);
        g_autofree char *clients = redis_fixture_ask(redis, "INFO clients");
        waiting = strstr(clients, "\nblocked_clients:1\r") != NULL;
    }
    self->rings = 0;
    probe_ring(self, client);
    probe_await_ring(self);
    g_autofree char *unheard = redis_fixture_ask(redis, "KEYS *:bell:*");
    g_assert_cmpstr(unheard, ==, "");
}
