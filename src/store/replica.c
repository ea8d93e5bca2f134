#include "store/replica.h"

#include "limit/recovery.h"

/* An idle ledger still has its limit for `wait` and `try`, and its history for a new limit. */
#define LINGER USEC_DAY

/* A mended ledger must not look old to a client that saw later writes than the mender did. */
#define MENDING_REVISIONS (INT64_C(1) << 24)

void replica_name_cell(struct cell *cell, const char *key) {
    g_autofree char *text = key ? g_strconcat("key ", key, NULL) : g_strdup("total");
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    g_strlcpy(cell->name, hash, sizeof cell->name);
}

struct replica *replica_new(const char *key) {
    struct replica *replica = g_new0(struct replica, 1);
    replica_name_cell(&replica->cell, key);
    return replica;
}

void replica_free(struct replica *replica) {
    ledger_clear(&replica->ledger);
    g_bytes_unref(replica->cell.seen);
    g_bytes_unref(replica->cell.next);
    g_bytes_unref(replica->known);
    g_free(replica);
}

static void remember(struct replica *replica, GBytes *bytes, const struct step_clock *clock) {
    GBytes *old = replica->known;
    replica->known = bytes ? g_bytes_ref(bytes) : NULL;
    replica->known_offset = clock->early_offset;
    g_bytes_unref(old);
}

/* Its times are moved by however much the backend's clock has moved against ours. */
static struct edition recall(const struct replica *replica, struct ledger *ledger,
                             const struct step_clock *clock) {
    struct edition edition = {0};
    if (replica->known && codec_peek(&edition, replica->known, NULL)) {
        const usec shift = clock->early_offset - replica->known_offset;
        edition.time += shift;
        edition.expires_at += shift;
        if (ledger) {
            codec_decode(ledger, replica->known, edition.time, NULL);
        }
    }
    return edition;
}

static bool should_exist(const struct edition *known, usec now) {
    return known->revision != 0 && known->expires_at > now + USEC_SECOND;
}

bool replica_needs_check(const struct replica *replica, const struct step_clock *clock) {
    const usec now = clock->timing.now;
    const struct edition known = recall(replica, NULL, clock);
    /* What was only ever spent alone has no revision. */
    const bool binds = replica->idle_at + clock->early_offset > now;
    return replica->doubtful && (binds || should_exist(&known, now));
}

static bool was_lost(const struct edition *known, const struct edition *found, usec now) {
    if (!should_exist(known, now)) {
        return false;
    }
    return found->revision == 0 || found->born_at > known->born_at ||
           (found->born_at == known->born_at && found->revision < known->revision);
}

static void mend(struct replica *replica, const struct step_clock *clock, uint64_t client) {
    const usec now = clock->timing.now;
    const struct edition known = recall(replica, NULL, clock);
    const bool lost = was_lost(&known, &replica->edition, now);
    replica->mended = lost || (replica->doubtful && replica->known);
    if (!replica->mended) {
        return;
    }
    struct ledger remembered = {0};
    recall(replica, &remembered, clock);
    if (lost) {
        recovery_exhaust(&replica->ledger, &remembered, MAX(now - known.time, 0), now);
        replica->edition.born_at = MIN(replica->edition.born_at, known.born_at);
        replica->edition.revision =
            MAX(replica->edition.revision, known.revision) + MENDING_REVISIONS;
    }
    recovery_merge(&replica->ledger, &remembered, client, now);
    ledger_clear(&remembered);
}

bool replica_open(struct replica *replica, const struct step_clock *clock, uint64_t client,
                  GError **error) {
    GBytes *seen = replica->cell.seen;
    const usec latest = clock->timing.now + clock->late_offset - clock->early_offset;
    ledger_clear(&replica->ledger);
    replica->edition = (struct edition){.born_at = clock->timing.now};
    /* What was written "in the future" is from before a clock was set back. */
    if (seen &&
        (!codec_peek(&replica->edition, seen, error) ||
         !codec_decode(&replica->ledger, seen, MIN(replica->edition.time, latest), error))) {
        return false;
    }
    replica->mended = false;
    if (replica->known != seen || replica->doubtful) {
        mend(replica, clock, client);
    }
    if (!replica->mended) {
        remember(replica, seen, clock);
    }
    return true;
}

static GBytes *encode(struct replica *replica, const struct step_clock *clock) {
    const usec now = clock->timing.now;
    const usec idle_at = MAX(ledger_idle_at(&replica->ledger), now);
    replica->edition.time = now;
    replica->edition.expires_at = idle_at + (replica->linger > 0 ? replica->linger : LINGER);
    replica->idle_at = idle_at - clock->early_offset;
    return codec_encode(&replica->ledger, &replica->edition);
}

void replica_close(struct replica *replica, const struct step_clock *clock, bool changed) {
    g_clear_pointer(&replica->cell.next, g_bytes_unref);
    if (changed || replica->mended) {
        replica->edition.revision++;
        replica->cell.next = encode(replica, clock);
        replica->cell.keep_for = replica->edition.expires_at - clock->timing.now;
        replica->cell.binds_for = replica->idle_at + clock->early_offset - clock->timing.now;
    }
    ledger_clear(&replica->ledger);
}

void replica_commit(struct replica *replica, const struct step_clock *clock) {
    if (replica->cell.next) {
        g_bytes_unref(replica->cell.seen);
        replica->cell.seen = g_steal_pointer(&replica->cell.next);
    }
    remember(replica, replica->cell.seen, clock);
    replica->doubtful = false;
}

void replica_open_alone(struct replica *replica, const struct step_clock *clock) {
    ledger_clear(&replica->ledger);
    replica->edition = recall(replica, &replica->ledger, clock);
    /* The others cannot be heard from, so their places in the queue mean nothing. */
    LIST_CLEAR(replica->ledger.waiters);
}

void replica_close_alone(struct replica *replica, const struct step_clock *clock) {
    g_autoptr(GBytes) bytes = encode(replica, clock);
    remember(replica, bytes, clock);
    replica->doubtful = true;
    ledger_clear(&replica->ledger);
}
