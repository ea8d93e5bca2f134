#include "limit/codec.h"

#include "base/duration.h"
#include "base/fnv.h"
#include "limit/wire.h"

#include <float.h>
#include <string.h>

#define MAGIC "ratelim"
#define MAGIC_SIZE (sizeof MAGIC - 1)
#define CHECKSUM_AT (MAGIC_SIZE + 1)
#define BODY_AT (CHECKSUM_AT + sizeof(uint64_t))

/* Bounds on what is read, so that no arithmetic on it overflows. This time is in the year 2160. */
#define TIME_MAX ((usec)6000000000 * USEC_SECOND)
#define QUANTITY_MAX (1000 * AMOUNT_MAX)

struct coder {
    struct wire wire;
    usec time;
};

/* Code a list's length, make room if reading, and then loop over the items. */
#define CODE_EACH(coder, item, list) \
    (list).count = wire_count(&(coder)->wire, (list).count); \
    if (!(coder)->wire.out) { \
        (list).items = g_malloc0_n((list).count, sizeof *(list).items); \
    } \
    LIST_EACH (item, list)

/* A time that was never set is 0, and stays so however the clock has moved. */
static void code_scaled_time(struct coder *coder, int64_t *time, int64_t scale) {
    if (wire_small(&coder->wire, *time != 0, 1)) {
        wire_int(&coder->wire, time, coder->time * scale, -TIME_MAX, TIME_MAX * scale);
    }
}

static void code_time(struct coder *coder, usec *time) {
    code_scaled_time(coder, time, 1);
}

static void code_number(struct coder *coder, int64_t *number, int64_t min, int64_t max) {
    wire_int(&coder->wire, number, 0, min, max);
}

static void code_flag(struct coder *coder, bool *flag) {
    *flag = wire_small(&coder->wire, *flag, 1);
}

static void code_unit(struct coder *coder, GQuark *unit) {
    char name[ANNOUNCEMENT_NAME_SIZE] = "";
    if (*unit != UNIT_REQUESTS) {
        g_strlcpy(name, cost_unit_name(*unit), sizeof name);
    }
    wire_text(&coder->wire, name, sizeof name);
    *unit = *name ? g_quark_from_string(name) : UNIT_REQUESTS;
}

static void code_cost(struct coder *coder, struct cost *cost) {
    code_number(coder, &cost->requests, 0, QUANTITY_MAX);
    for (size_t i = 0; i < COST_NAMED_MAX; i++) {
        code_unit(coder, &cost->units[i]);
        if (cost->units[i] == 0) {
            break;
        }
        code_number(coder, &cost->named[i], 0, QUANTITY_MAX);
    }
}

static void code_claim(struct coder *coder, struct claim *claim) {
    wire_bits(&coder->wire, &claim->client);
    code_time(coder, &claim->until);
    code_time(coder, &claim->heard_at);
    code_number(coder, &claim->slots, 0, INT64_MAX);
}

static void code_rule(struct coder *coder, struct rule *rule) {
    code_unit(coder, &rule->unit);
    rule->algorithm = wire_small(&coder->wire, rule->algorithm, ALGORITHM_FIXED);
    code_number(coder, &rule->count, 1, AMOUNT_MAX);
    code_number(coder, &rule->period, 1, DURATION_MAX);
    code_number(coder, &rule->burst, 1, AMOUNT_MAX);
    code_number(coder, &rule->margin, 0, DURATION_MAX);
}

static void code_limit(struct coder *coder, struct limit *limit) {
    struct meter *meter = &limit->meter;
    code_flag(coder, &limit->history);
    code_rule(coder, &meter->rule);
    code_scaled_time(coder, &meter->full_ns, 1000);
    code_time(coder, &meter->opened_at);
    code_scaled_time(coder, &meter->spaced_ns, 1000);
    usec previous = coder->time;
    meter->logged = 0;
    CODE_EACH (coder, spend, meter->log) {
        wire_int(&coder->wire, &spend->at, previous, -TIME_MAX, TIME_MAX);
        code_number(coder, &spend->quantity, 0, 4 * QUANTITY_MAX - meter->logged);
        previous = spend->at;
        meter->logged += spend->quantity;
    }
    CODE_EACH (coder, claim, limit->claims) {
        code_claim(coder, claim);
    }
}

static void code_holding(struct coder *coder, struct holding *holding) {
    wire_bits(&coder->wire, &holding->client);
    wire_bits(&coder->wire, &holding->scope);
    code_time(coder, &holding->until);
    code_cost(coder, &holding->cost);
    code_number(coder, &holding->count, 0, G_MAXINT);
    code_flag(coder, &holding->probing);
    code_flag(coder, &holding->overdue);
}

static void code_waiter(struct coder *coder, struct waiter *waiter) {
    wire_bits(&coder->wire, &waiter->client);
    wire_bits(&coder->wire, &waiter->scope);
    wire_bits(&coder->wire, &waiter->demand.scope);
    code_cost(coder, &waiter->demand.cost);
    wire_double(&coder->wire, &waiter->demand.priority, -DBL_MAX);
    code_number(coder, &waiter->demand.width, 0, G_MAXINT);
    code_number(coder, &waiter->wanted, 0, G_MAXINT);
    code_time(coder, &waiter->since);
    code_time(coder, &waiter->wake_at);
}

static void code_quota(struct coder *coder, struct quota *quota) {
    wire_text(&coder->wire, quota->name, sizeof quota->name);
    code_unit(coder, &quota->unit);
    code_number(coder, &quota->limit, ANNOUNCED_NOTHING, QUANTITY_MAX);
    code_number(coder, &quota->remaining, -QUANTITY_MAX, QUANTITY_MAX);
    wire_double(&coder->wire, &quota->refill, 0);
    code_number(coder, &quota->unexplained, -AMOUNT_MAX, AMOUNT_MAX);
    code_number(coder, &quota->round_trip, 0, USEC_MINUTE);
    code_time(coder, &quota->seen_at);
    code_time(coder, &quota->reset_at);
    code_time(coder, &quota->began_at);
    code_time(coder, &quota->heard_at);
    code_time(coder, &quota->probe_at);
}

static void code_pace(struct coder *coder, struct pace *pace) {
    pace->stage = wire_small(&coder->wire, pace->stage, PACE_STAGE_COUNT - 1);
    wire_double(&coder->wire, &pace->rate, 0);
    wire_double(&coder->wire, &pace->cut_rate, 0);
    wire_double(&coder->wire, &pace->best, 0);
    wire_double(&coder->wire, &pace->declared, 0);
    code_number(coder, &pace->beat, 0, TIME_MAX);
    code_time(coder, &pace->cycle_at);
    code_number(coder, &pace->accepted, 0, QUANTITY_MAX);
    code_number(coder, &pace->refused, 0, QUANTITY_MAX);
    code_number(coder, &pace->accepted_later, 0, QUANTITY_MAX);
    code_time(coder, &pace->refused_at);
    code_flag(coder, &pace->hinted);
}

static void code_origin(struct coder *coder, struct origin *origin) {
    wire_bits(&coder->wire, &origin->scope);
    wire_string(&coder->wire, &origin->name);
    wire_text(&coder->wire, origin->resource, sizeof origin->resource);
    CODE_EACH (coder, quota, origin->quotas) {
        code_quota(coder, quota);
    }
    CODE_EACH (coder, segment, origin->segments) {
        *segment = wire_small(&coder->wire, *segment, UINT32_MAX);
    }
    code_time(coder, &origin->paused_until);
    code_time(coder, &origin->heard_at);
    code_pace(coder, &origin->pace);
    code_number(coder, &origin->stated_gap, 0, TIME_MAX);
    code_time(coder, &origin->next_start);
    code_number(coder, &origin->poll_gap, 0, DURATION_MAX);
    code_time(coder, &origin->poll_at);
}

static void code_ledger(struct coder *coder, struct ledger *ledger) {
    code_number(coder, &ledger->slots, 0, INT64_MAX);
    code_time(coder, &ledger->closed_until);
    CODE_EACH (coder, limit, ledger->limits) {
        code_limit(coder, limit);
    }
    CODE_EACH (coder, claim, ledger->slot_claims) {
        code_claim(coder, claim);
    }
    CODE_EACH (coder, holding, ledger->holdings) {
        code_holding(coder, holding);
    }
    CODE_EACH (coder, waiter, ledger->waiters) {
        code_waiter(coder, waiter);
    }
    CODE_EACH (coder, origin, ledger->origins) {
        code_origin(coder, origin);
    }
}

static void code_edition(struct coder *coder, struct edition *edition) {
    code_number(coder, &edition->time, 0, TIME_MAX);
    coder->time = edition->time;
    code_time(coder, &edition->born_at);
    code_number(coder, &edition->revision, 0, INT64_MAX / 2);
    code_time(coder, &edition->expires_at);
}

static uint64_t checksum(const void *data, size_t size) {
    return GUINT64_TO_LE(fnv_hash((const char *)data + BODY_AT, size - BODY_AT));
}

GBytes *codec_encode(const struct ledger *ledger, const struct edition *edition) {
    struct coder coder = {.wire.out = g_string_sized_new(256)};
    GString *out = g_string_set_size(coder.wire.out, BODY_AT);
    /* Writing stores each field back as it was. */
    struct edition same_edition = *edition;
    struct ledger same_ledger = *ledger;
    code_edition(&coder, &same_edition);
    code_ledger(&coder, &same_ledger);

    const uint64_t sum = checksum(out->str, out->len);
    memcpy(out->str, MAGIC, MAGIC_SIZE);
    out->str[MAGIC_SIZE] = CODEC_FORMAT;
    memcpy(out->str + CHECKSUM_AT, &sum, sizeof sum);
    return g_string_free_to_bytes(out);
}

static bool damaged(GError **error) {
    return error_set(error, ERROR_STATE,
                     "the stored state is damaged, so what was spent is not known; "
                     "`ratelim reset` starts afresh");
}

static struct coder read_edition(struct edition *edition, GBytes *bytes) {
    size_t size = 0;
    const uint8_t *data = g_bytes_get_data(bytes, &size);
    struct coder coder = {.wire = {.in = data + BODY_AT, .end = data + size}};
    *edition = (struct edition){0};
    code_edition(&coder, edition);
    return coder;
}

bool codec_peek(struct edition *edition, GBytes *bytes, GError **error) {
    size_t size = 0;
    const uint8_t *data = g_bytes_get_data(bytes, &size);
    if (size < BODY_AT || memcmp(data, MAGIC, MAGIC_SIZE) != 0) {
        return damaged(error);
    }
    if (data[MAGIC_SIZE] > CODEC_FORMAT) {
        return error_set(error, ERROR_STATE,
                         "the stored state has format %d, which is newer than this ratelim's %d; "
                         "upgrade ratelim",
                         data[MAGIC_SIZE], CODEC_FORMAT);
    }
    const uint64_t sum = checksum(data, size);
    if (data[MAGIC_SIZE] == 0 || memcmp(data + CHECKSUM_AT, &sum, sizeof sum) != 0 ||
        read_edition(edition, bytes).wire.broken) {
        return damaged(error);
    }
    return true;
}

bool codec_decode(struct ledger *ledger, GBytes *bytes, usec time, GError **error) {
    struct edition edition;
    struct coder coder = read_edition(&edition, bytes);
    coder.time = time;
    code_ledger(&coder, ledger);
    if (coder.wire.broken || coder.wire.in != coder.wire.end) {
        ledger_clear(ledger);
        return damaged(error);
    }
    return true;
}
