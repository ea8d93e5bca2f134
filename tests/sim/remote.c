#include "remote.h"

#include <string.h>

#define TIMEOUT USEC_SECOND
#define UNHEARD (-1)

struct remote {
    const struct scenario *scenario;
    GHashTable *cells; /* Names to GBytes. */
    GHashTable *saved; /* Likewise. */
    GPtrArray *links;
    int generation;
    usec slowest;
    usec slowest_at;
    usec opens_at; /* When the recess after the wipe ends; 0 until a client has noticed that. */
};

struct link {
    struct backend backend;
    struct remote *remote;
    struct process *process;
    int generation; /* Of the state that it last heard of. */
    usec opens_at;  /* Likewise. */
    uint64_t client;
    backend_bell_fn *bell;
    void *bell_data;

    struct swap *swap;
    backend_done_fn *done;
    void *data;
    GPtrArray *found; /* The cells' values, on their way back after a conflict. */
    int answered_by;
    usec answered_opens_at;
    usec delay; /* Each way, at most. */
};

static usec one_way(const struct link *link) {
    return world_pick(link->delay / 2, link->delay);
}

static void ring(const struct link *link) {
    if (link->bell) {
        world_after(one_way(link), link->process, link->bell, link->bell_data);
    }
}

static void time_out(void *data) {
    const struct link *link = data;
    g_autoptr(GError) error = g_error_new(ERROR_DOMAIN, ERROR_STORE, "no answer");
    link->done(error, link->data);
}

static void receive_reply(void *data) {
    struct link *link = data;
    for (guint i = 0; !link->swap->committed && i < link->found->len; i++) {
        GBytes *value = link->found->pdata[i];
        g_bytes_unref(link->swap->cells[i]->seen);
        link->swap->cells[i]->seen =
            value ? g_bytes_new(g_bytes_get_data(value, NULL), g_bytes_get_size(value)) : NULL;
    }
    if (link->answered_by != link->generation || link->answered_opens_at != link->opens_at) {
        link->swap->restarted =
            link->generation != UNHEARD && link->generation != link->answered_by;
        link->swap->closed_for = MAX(link->answered_opens_at - link->swap->time, 0);
        link->generation = link->answered_by;
        link->opens_at = link->answered_opens_at;
    }
    link->done(NULL, link->data);
}

static bool is_same_version(GBytes *a, GBytes *b) {
    return a && b
               ? memcmp(g_bytes_get_data(a, NULL), g_bytes_get_data(b, NULL), CELL_STAMP_SIZE) == 0
               : a == b;
}

static void commit(struct remote *remote, const struct swap *swap) {
    remote->opens_at = MAX(remote->opens_at, swap->prolongs_to);
    for (size_t i = 0; i < swap->cell_count; i++) {
        if (swap->cells[i]->next) {
            g_hash_table_insert(remote->cells, g_strdup(swap->cells[i]->name),
                                g_bytes_ref(swap->cells[i]->next));
        }
    }
    for (size_t i = 0; i < swap->ring_count; i++) {
        for (guint n = 0; n < remote->links->len; n++) {
            const struct link *other = remote->links->pdata[n];
            if (other->client == swap->rings[i]) {
                ring(other);
            }
        }
    }
}

static void ring_all(const struct remote *remote) {
    for (guint i = 0; i < remote->links->len; i++) {
        ring(remote->links->pdata[i]);
    }
}

static void begin_recess(struct remote *remote) {
    if (remote->generation > 0 && remote->opens_at == 0) {
        const bool skipped = remote->scenario->planted == PLANTED_NO_RECESS;
        remote->opens_at = WORLD_EPOCH + world_now() + (skipped ? 0 : BACKEND_RECESS);
        ring_all(remote);
    }
}

static void exchange_round_trips(struct remote *remote, struct swap *swap) {
    swap->slowest = swap->time < remote->slowest_at + 10 * USEC_SECOND ? remote->slowest : 0;
    swap->slowest_at = remote->slowest_at;
    const bool is_news =
        swap->time > swap->slowest_at + 3 * swap->slowest || swap->round_trip > 2 * swap->slowest;
    if (is_news && swap->round_trip > swap->slowest * 3 / 4 &&
        remote->scenario->planted != PLANTED_NO_ROOM) {
        remote->slowest = swap->round_trip;
        remote->slowest_at = swap->time;
    }
}

static void receive_swap(void *data) {
    struct link *link = data;
    struct remote *remote = link->remote;
    struct swap *swap = link->swap;
    swap->time = WORLD_EPOCH + world_now();
    swap->committed = true;
    exchange_round_trips(remote, swap);
    if (link->generation != remote->generation || link->opens_at != remote->opens_at) {
        begin_recess(remote);
        swap->committed = false;
    }
    link->answered_by = remote->generation;
    link->answered_opens_at = remote->opens_at;
    g_ptr_array_set_size(link->found, 0);
    for (size_t i = 0; i < swap->cell_count; i++) {
        GBytes *value = g_hash_table_lookup(remote->cells, swap->cells[i]->name);
        swap->committed &= is_same_version(value, swap->cells[i]->seen);
        g_ptr_array_add(link->found, value ? g_bytes_ref(value) : NULL);
    }
    if (swap->committed) {
        commit(remote, swap);
    }
    const bool lost = world_chance(remote->scenario->loss_share);
    world_after(lost ? TIMEOUT : one_way(link), link->process, lost ? time_out : receive_reply,
                link);
}

static void send_swap(struct backend *backend, struct swap *swap, backend_done_fn *done,
                      void *data) {
    struct link *link = (struct link *)backend;
    link->swap = swap;
    link->done = done;
    link->data = data;
    if (world_chance(link->remote->scenario->loss_share)) {
        world_after(TIMEOUT, link->process, time_out, link);
    } else {
        world_after(one_way(link), NULL, receive_swap, link);
    }
}

static void listen_for(struct backend *backend, uint64_t client, backend_bell_fn *bell,
                       void *data) {
    struct link *link = (struct link *)backend;
    link->client = client;
    link->bell = bell;
    link->bell_data = data;
}

static void free_link(struct backend *backend) {
    g_ptr_array_unref(((struct link *)backend)->found);
}

struct backend *remote_connect(struct remote *remote, struct process *process) {
    static const struct backend_ops ops = {
        .swap = send_swap, .listen = listen_for, .free = free_link};
    struct link *link = world_allocate(sizeof *link);
    *link = (struct link){
        .backend.ops = &ops,
        .remote = remote,
        .process = process,
        .generation = UNHEARD,
        .delay = remote->links->len < (guint)remote->scenario->near_clients
                     ? SCENARIO_NEAR
                     : remote->scenario->store_delay,
        .found = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
    };
    g_ptr_array_add(remote->links, link);
    return &link->backend;
}

static void copy_cell(void *name, void *value, void *cells) {
    g_hash_table_insert(cells, g_strdup(name), g_bytes_ref(value));
}

void remote_save(struct remote *remote) {
    g_hash_table_foreach(remote->cells, copy_cell, remote->saved);
}

void remote_wipe(struct remote *remote, bool restart) {
    g_hash_table_remove_all(remote->cells);
    remote->opens_at = 0;
    remote->generation++;
    if (restart) {
        g_hash_table_foreach(remote->saved, copy_cell, remote->cells);
        ring_all(remote);
    }
}

static GHashTable *new_cells(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
}

struct remote *remote_new(const struct scenario *scenario) {
    struct remote *remote = g_new(struct remote, 1);
    *remote = (struct remote){
        .scenario = scenario,
        .cells = new_cells(),
        .saved = new_cells(),
        .links = g_ptr_array_new(),
    };
    return remote;
}

void remote_free(struct remote *remote) {
    g_hash_table_unref(remote->cells);
    g_hash_table_unref(remote->saved);
    g_ptr_array_unref(remote->links);
    g_free(remote);
}
