/* Stored state without its first 16 bytes, which are made up so that the checksum holds. */
#include "../fuzz.h"
#include "../steps.h"
#include "base/fnv.h"
#include "limit/codec.h"

static GBytes *seal(const char *body, size_t size) {
    const uint64_t sum = GUINT64_TO_LE(fnv_hash(body, size));
    g_autoptr(GString) bytes = g_string_new("ratelim");
    g_string_append_c(bytes, CODEC_FORMAT);
    g_string_append_len(bytes, (const char *)&sum, sizeof sum);
    g_string_append_len(bytes, body, (gssize)size);
    return g_bytes_new(bytes->str, bytes->len);
}

static bool load(struct ledger *ledger, GBytes *bytes) {
    GError *error = NULL;
    struct edition edition;
    return fuzz_outcome(codec_peek(&edition, bytes, &error) &&
                            codec_decode(ledger, bytes, STEPS_NOW, &error),
                        &error);
}

void fuzz_state(const char *data, size_t size) {
    g_autoptr(GBytes) bytes = seal(data, size);
    for (enum reply_kind kind = REPLY_ACCEPTED; kind <= REPLY_REFUSED; kind++) {
        struct ledger ledger = {0};
        if (!load(&ledger, bytes)) {
            return;
        }
        /* One client goes by the rules that it finds, and one brings its own. */
        struct rule rule;
        g_assert_true(rule_parse(&rule, "10/m", NULL));
        const struct terms terms = {.rules = &rule, .rule_count = kind == REPLY_REFUSED};
        const struct reply reply = {
            .kind = kind, .news.retry_after = ANNOUNCED_NOTHING, .cost = COST_DEFAULT};
        steps_run(&ledger, terms, reply);
        ledger_clear(&ledger);
    }
}
