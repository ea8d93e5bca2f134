#include "store/backend/sqlite.h"

#include "store/backend/fifo_bell.h"
#include "store/backend/sqlite_file.h"

#include <errno.h>

/* A transaction holds the lock for some tens of microseconds. */
#define FIRST_PAUSE ((usec)100)
#define LONGEST_PAUSE (4 * USEC_MS)

struct operation {
    struct swap *swap; /* Either this, */
    GPtrArray *names;  /* or this. */
    backend_done_fn *done;
    void *data;
    usec tried_at;
    usec waited;
    usec pause;
};

struct sqlite_backend {
    struct backend backend;
    struct event_base *base;
    char *folder;
    usec timeout;

    struct sqlite_file *file; /* NULL until needed, and after a failure. */
    bool replaced;            /* The file may have changed since the last swap. */
    struct event *attempt;
    struct operation operation;

    uint64_t client;
    backend_bell_fn *sound; /* NULL unless listening. */
    void *sound_data;
    struct fifo_bell *bell;
    bool deaf;            /* There has been a time without a FIFO, */
    struct event *missed; /* for which this sounds. */
};

static bool create_folder(const char *folder, GError **error) {
    return g_mkdir_with_parents(folder, 0700) == 0 ||
           error_set(error, ERROR_WRITE, "cannot create %s: %s (see --state-dir)", folder,
                     g_strerror(errno));
}

static bool hang_bell(struct sqlite_backend *self, GError **error) {
    self->bell =
        fifo_bell_new(self->base, self->folder, self->client, self->sound, self->sound_data, error);
    return self->bell != NULL;
}

/* Whatever is found there next may be another file, in another folder. */
static void abandon_files(struct sqlite_backend *self) {
    g_clear_pointer(&self->file, sqlite_file_close);
    g_clear_pointer(&self->bell, fifo_bell_free);
    self->replaced = true;
    self->deaf = self->sound != NULL;
}

static bool open_files(struct sqlite_backend *self, GError **error) {
    if (self->file && sqlite_file_is_gone(self->file)) {
        abandon_files(self);
    }
    if (!self->file && create_folder(self->folder, error)) {
        self->file = sqlite_file_open(self->folder, error);
    }
    return self->file && (!self->sound || self->bell || hang_bell(self, error));
}

static bool apply(struct sqlite_backend *self, struct swap *swap, GError **error) {
    if (!sqlite_file_swap(self->file, swap, error)) {
        return false;
    }
    swap->restarted = self->replaced;
    self->replaced = false;
    for (size_t i = 0; swap->committed && i < swap->ring_count; i++) {
        fifo_bell_ring(self->folder, swap->rings[i]);
    }
    return true;
}

/* Try again shortly, unless the time is up. */
static bool wait_for_lock(struct sqlite_backend *self) {
    struct operation *operation = &self->operation;
    const usec now = usec_now();
    /* A long gap means that this process was held up, which is not the fault of the lock. */
    operation->waited += MIN(now - operation->tried_at, self->timeout / 8 + 1);
    operation->tried_at = now;
    if (operation->waited >= self->timeout) {
        return false;
    }
    const struct timeval delay =
        usec_to_timeval(g_random_int_range((int)operation->pause / 2, (int)operation->pause));
    operation->pause = MIN(2 * operation->pause, LONGEST_PAUSE);
    evtimer_add(self->attempt, &delay);
    return true;
}

static void on_attempt(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    struct sqlite_backend *self = data;
    const struct operation *operation = &self->operation;
    g_autoptr(GError) error = NULL;
    const bool ok = open_files(self, &error) &&
                    (operation->swap ? apply(self, operation->swap, &error)
                                     : sqlite_file_list(self->file, operation->names, &error));
    const bool locked = g_error_matches(error, ERROR_DOMAIN, ERROR_STORE);
    if (locked && wait_for_lock(self)) {
        return;
    }
    if (!ok && !locked && self->file) {
        abandon_files(self);
    }
    if (ok && self->deaf) {
        self->deaf = false;
        event_active(self->missed, EV_TIMEOUT, 0);
    }
    operation->done(error, operation->data);
}

static void on_missed(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    const struct sqlite_backend *self = data;
    self->sound(self->sound_data);
}

static void start(struct backend *backend, struct operation operation) {
    struct sqlite_backend *self = (struct sqlite_backend *)backend;
    self->operation = operation;
    self->operation.tried_at = usec_now();
    self->operation.pause = FIRST_PAUSE;
    /* A timer, unlike event_active(), lets the loop poll between one operation and the next. */
    evtimer_add(self->attempt, &(struct timeval){0});
}

static void start_swap(struct backend *backend, struct swap *swap, backend_done_fn *done,
                       void *data) {
    start(backend, (struct operation){.swap = swap, .done = done, .data = data});
}

static void start_list(struct backend *backend, GPtrArray *names, backend_done_fn *done,
                       void *data) {
    start(backend, (struct operation){.names = names, .done = done, .data = data});
}

static void start_listening(struct backend *backend, uint64_t client, backend_bell_fn *bell,
                            void *data) {
    struct sqlite_backend *self = (struct sqlite_backend *)backend;
    self->client = client;
    self->sound = bell;
    self->sound_data = data;
    if (!hang_bell(self, NULL)) {
        self->deaf = true;
        /* Prompt an operation, which tries again and can report the failure. */
        event_active(self->missed, EV_TIMEOUT, 0);
    }
}

static void destroy(struct backend *backend) {
    struct sqlite_backend *self = (struct sqlite_backend *)backend;
    g_clear_pointer(&self->bell, fifo_bell_free);
    g_clear_pointer(&self->file, sqlite_file_close);
    event_free(self->attempt);
    event_free(self->missed);
    g_free(self->folder);
    g_free(self);
}

struct backend *sqlite_backend_new(struct event_base *base, const char *state_dir, const char *id,
                                   usec timeout, GError **error) {
    static const struct backend_ops ops = {start_swap, start_list, start_listening, destroy};

    /* Absolute, because SQLite takes a name that starts with "file:" for a URI. */
    g_autofree char *parent = g_canonicalize_filename(state_dir, NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, id, -1);
    g_autofree char *folder = g_strdup_printf("%s/%.32s", parent, hash);
    if (!create_folder(folder, error)) {
        return NULL;
    }
    struct sqlite_backend *self = g_new0(struct sqlite_backend, 1);
    self->backend.ops = &ops;
    self->base = base;
    self->folder = g_steal_pointer(&folder);
    self->timeout = timeout;
    self->attempt = evtimer_new(base, on_attempt, self);
    self->missed = evtimer_new(base, on_missed, self);
    return &self->backend;
}
