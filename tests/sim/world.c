#include "world.h"

#include "base/heap.h"

struct occurrence {
    usec at;
    uint64_t number;
    struct process *process;
    world_fn *happen;
    void *data;
};

/* A usec_clock takes no argument, so there is one world at a time. */
static struct {
    usec now;
    uint64_t count;
    struct heap agenda;
    const struct process *running;
    GRand *random;
    GPtrArray *memory;
} world;

static bool is_sooner(const void *left, const void *right) {
    const struct occurrence *a = *(struct occurrence *const *)left;
    const struct occurrence *b = *(struct occurrence *const *)right;
    return a->at != b->at ? a->at < b->at : a->number < b->number;
}

static const struct heap_order by_time = {.before = is_sooner, .size = sizeof(struct occurrence *)};

static struct occurrence take_first(void) {
    g_autofree struct occurrence *first =
        *(struct occurrence **)heap_at(&world.agenda, &by_time, 0);
    heap_remove(&world.agenda, &by_time, 0);
    return *first;
}

void world_begin(uint32_t seed) {
    world.now = 0;
    world.random = g_rand_new_with_seed(seed);
    world.memory = g_ptr_array_new_with_free_func(g_free);
}

void world_end(void) {
    while (world.agenda.count > 0) {
        take_first();
    }
    g_rand_free(world.random);
    g_ptr_array_unref(world.memory);
}

void world_run(usec limit) {
    while (world.agenda.count > 0 && world.now <= limit) {
        const struct occurrence next = take_first();
        world.now = next.at;
        world.running = next.process;
        if (!next.process || !next.process->dead) {
            next.happen(next.data);
        }
    }
}

void world_after(usec delay, struct process *process, world_fn *happen, void *data) {
    struct occurrence *occurrence = g_new(struct occurrence, 1);
    *occurrence =
        (struct occurrence){world.now + MAX(delay, 0), world.count++, process, happen, data};
    heap_push(&world.agenda, &by_time, &occurrence);
}

usec world_now(void) {
    return world.now;
}

usec world_clock(void) {
    return world.now + world.running->offset;
}

int64_t world_pick(int64_t low, int64_t high) {
    return low + (int64_t)(g_rand_double(world.random) * (double)(high - low + 1));
}

bool world_chance(double probability) {
    return g_rand_double(world.random) < probability;
}

void *world_allocate(size_t size) {
    void *memory = g_malloc0(size);
    g_ptr_array_add(world.memory, memory);
    return memory;
}
