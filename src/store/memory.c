#include "store/memory.h"

/* Grants reach this far ahead, so that a late timer costs no quota. */
#define HORIZON (2 * USEC_MS)

#define FIRST_SWEEP 1024

struct memory_store {
    struct store store;
    usec_clock *clock;
    usec offset;
    struct ledger total;
    GHashTable *ledgers; /* By key. */
    guint sweep_at;      /* The size at which idle ledgers are next dropped. */
};

static void free_ledger(void *ledger) {
    ledger_clear(ledger);
    g_free(ledger);
}

static gboolean is_idle(void *key G_GNUC_UNUSED, void *ledger, void *now) {
    return ledger_idle_at(ledger) <= *(const usec *)now;
}

static struct ledger *ledger_for(struct memory_store *memory, const char *key) {
    if (!key) {
        return &memory->total;
    }
    struct ledger *ledger = g_hash_table_lookup(memory->ledgers, key);
    if (!ledger) {
        ledger = g_new0(struct ledger, 1);
        g_hash_table_insert(memory->ledgers, g_strdup(key), ledger);
    }
    return ledger;
}

static bool run(struct store *store, const struct batch *batch) {
    struct memory_store *memory = (struct memory_store *)store;
    usec now = memory->clock() + memory->offset;
    if (g_hash_table_size(memory->ledgers) >= memory->sweep_at) {
        g_hash_table_foreach_remove(memory->ledgers, is_idle, &now);
        memory->sweep_at = FIRST_SWEEP + g_hash_table_size(memory->ledgers) * 5 / 4;
    }
    for (guint i = 0; i < batch->reports->len; i++) {
        struct report *report = batch->reports->pdata[i];
        report->ledger = ledger_for(memory, report->key);
    }
    const struct step_clock clock = {
        .timing = {.now = now, .horizon = HORIZON},
        .early_offset = memory->offset,
        .late_offset = memory->offset,
    };
    step_run(batch, &clock, NULL);
    return true;
}

static void free_store(struct store *store) {
    struct memory_store *memory = (struct memory_store *)store;
    ledger_clear(&memory->total);
    g_hash_table_unref(memory->ledgers);
    g_free(memory);
}

struct store *memory_store_new(usec_clock *clock, usec unix_offset) {
    static const struct store_ops ops = {.run = run, .free = free_store};
    struct memory_store *memory = g_new(struct memory_store, 1);
    *memory = (struct memory_store){
        .store.ops = &ops,
        .clock = clock,
        .offset = unix_offset,
        .ledgers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_ledger),
        .sweep_at = FIRST_SWEEP,
    };
    return &memory->store;
}
