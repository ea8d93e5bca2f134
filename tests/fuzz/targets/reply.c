/* A reply: its status, its header lines, an empty line and its body. */
#include "../fuzz.h"
#include "../steps.h"
#include "exec/limit_headers.h"
#include "exec/quota_json.h"
#include "exec/refusal.h"
#include "exec/settle.h"

#include <string.h>

static void check_announcement(const struct announcement *news) {
    g_assert_cmpuint(news->count, <=, ANNOUNCEMENT_QUOTAS_MAX);
    g_assert_nonnull(memchr(news->resource, '\0', sizeof news->resource));
    g_assert_cmpint(news->retry_after, >=, ANNOUNCED_NOTHING);
    for (const struct announced *quota = news->quotas; quota < news->quotas + news->count;
         quota++) {
        g_assert_nonnull(memchr(quota->name, '\0', sizeof quota->name));
        g_assert_true(quota->limit > 0 || quota->limit == ANNOUNCED_NOTHING);
        g_assert_cmpint(quota->remaining, >=, ANNOUNCED_NOTHING);
        g_assert_cmpint(quota->reset_after, >=, ANNOUNCED_NOTHING);
        g_assert_cmpint(quota->window, >=, ANNOUNCED_NOTHING);
    }
}

static void obey(struct reply reply) {
    check_announcement(&reply.news);
    struct ledger ledger = {0};
    steps_run(&ledger, (struct terms){.reserve.share = 0.1, .poll_interval = USEC_MINUTE}, reply);
    ledger_clear(&ledger);
}

static void read_headers(struct announcement *out, char **lines) {
    struct limit_headers *headers = limit_headers_new();
    for (; *lines; lines++) {
        g_autofree char *line = fuzz_unterminated(*lines, strlen(*lines));
        limit_headers_feed(headers, line, strlen(*lines));
    }
    limit_headers_read(headers, STEPS_NOW, out);
    limit_headers_free(headers);
}

static void try_as_quota(const struct capture *body) {
    static const char *const fields[] = {"remaining=a.0", "reset=b", NULL};
    static const struct quota_json_options ways[] = {
        {0}, {.resource = "search"}, {.path = "data.0"}, {.fields = fields}};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        GError *error = NULL;
        struct reply reply = {.kind = REPLY_POLLED, .cost = COST_DEFAULT};
        if (fuzz_outcome(quota_json_read(&reply.news, body, &ways[i], STEPS_NOW, &error), &error)) {
            obey(reply);
        }
    }
}

void fuzz_reply(const char *data, size_t size) {
    g_autofree char *status_line = fuzz_take_line(&data, &size);
    const int status = (int)(g_ascii_strtoull(status_line, NULL, 10) % 1000);
    g_auto(GStrv) lines = fuzz_take_words(&data, &size);
    g_autofree char *bytes = fuzz_unterminated(data, size);
    struct capture body = {0};
    g_assert_true(capture_append(&body, bytes, size, NULL));

    struct reply reply = {.cost = COST_DEFAULT, .setback.backoff = USEC_SECOND};
    read_headers(&reply.news, lines);
    const struct refusal refusal = refusal_judge(status, &reply.news, size ? bytes : NULL, size);
    g_assert_true((refusal.kind == REFUSAL_INCURABLE) == (refusal.cause != NULL));
    reply.kind = refusal.kind == REFUSAL_NONE ? REPLY_ACCEPTED : REPLY_REFUSED;

    GError *error = NULL;
    const struct settlement tokens = {g_quark_from_static_string("tokens"), "usage.total_tokens"};
    fuzz_outcome(settle_read(&reply.cost, &tokens, 1, &body, &error), &error);
    obey(reply);
    try_as_quota(&body);
    capture_clear(&body);
}
