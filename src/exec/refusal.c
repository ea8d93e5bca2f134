#include "exec/refusal.h"

#include "base/duration.h"
#include "exec/reply_json.h"

#include <string.h>

enum {
    HTTP_OK = 200,
    HTTP_FORBIDDEN = 403,
    HTTP_TOO_MANY_REQUESTS = 429,
    HTTP_UNAVAILABLE = 503,
    HTTP_OVERLOADED = 529,
};

/* In lower case: words that show a 403 or a 503 to be a rate limiter's. The first match counts. */
static const struct phrase {
    const char *text;
    usec wait;
} phrases[] = {
    /* GitHub asks for a minute, and bans clients that carry on. */
    {"secondary rate", USEC_MINUTE},
    {"abuse detection", USEC_MINUTE},
    {"rate limit exceeded", ANNOUNCED_NOTHING},
    {"ratelimitexceeded", ANNOUNCED_NOTHING},
    {"\"rate_limited\"", ANNOUNCED_NOTHING},
    {"too many requests", ANNOUNCED_NOTHING},
    {"<code>slowdown</code>", ANNOUNCED_NOTHING},
};

bool refusal_possible(int status) {
    return status == HTTP_FORBIDDEN || status == HTTP_TOO_MANY_REQUESTS ||
           status == HTTP_UNAVAILABLE || status == HTTP_OVERLOADED;
}

static const struct phrase *find_phrase(const char *body, size_t size) {
    char lower[REFUSAL_BODY_MAX];
    for (size_t i = 0; i < size; i++) {
        lower[i] = g_ascii_tolower(body[i]);
    }
    for (size_t i = 0; size > 0 && i < G_N_ELEMENTS(phrases); i++) {
        if (memmem(lower, size, phrases[i].text, strlen(phrases[i].text))) {
            return &phrases[i];
        }
    }
    return NULL;
}

static bool says(json_t *root, const char *path, const char *text) {
    return g_strcmp0(json_string_value(reply_json_find(root, path)), text) == 0;
}

/* GraphQL services refuse with a 200 that has errors and no data. */
static bool is_graphql_refusal(const char *body, size_t size) {
    /* Every success comes this way, so only one that opens with its errors is parsed. */
    const size_t opening = 40;
    if (size == 0 || !memmem(body, MIN(size, opening), "\"errors\"", strlen("\"errors\""))) {
        return false;
    }
    json_auto_t *root = reply_json_parse(body, size, NULL);
    return !reply_json_find(root, "data") && (says(root, "errors.0.type", "RATE_LIMITED") ||
                                              says(root, "errors.0.extensions.code", "THROTTLED"));
}

static bool shows_spent_quota(const struct announcement *announcement) {
    for (size_t i = 0; i < announcement->count; i++) {
        const amount remaining = announcement->quotas[i].remaining;
        if (remaining != ANNOUNCED_NOTHING && remaining < AMOUNT_ONE) {
            return true;
        }
    }
    return false;
}

static enum refusal_kind kind_of(int status, const struct announcement *announcement,
                                 const struct phrase *phrase) {
    if (announcement->hint == HINT_FINAL) {
        return REFUSAL_NONE;
    }
    if (status == HTTP_TOO_MANY_REQUESTS || status == HTTP_OVERLOADED || phrase ||
        announcement->hint == HINT_LIMITED || announcement->retry_after != ANNOUNCED_NOTHING) {
        return REFUSAL_THROTTLED;
    }
    if (status == HTTP_UNAVAILABLE) {
        /* Even with no quota left: it may have been the last request let in, and half done. */
        return REFUSAL_BARE_503;
    }
    return shows_spent_quota(announcement) ? REFUSAL_THROTTLED : REFUSAL_NONE;
}

static usec implied_wait(const struct announcement *announcement, json_t *root,
                         const struct phrase *phrase) {
    if (announcement->retry_after != ANNOUNCED_NOTHING) {
        return ANNOUNCED_NOTHING;
    }
    g_autofree char *in_body = reply_json_text(reply_json_find(root, "retry_after"));
    usec wait = ANNOUNCED_NOTHING;
    if ((in_body && duration_parse(&wait, in_body, NULL)) || shows_spent_quota(announcement)) {
        return wait;
    }
    /* Jira names a reset but no count. On a refusal, that is the quota which ran out. */
    for (size_t i = 0; i < announcement->count; i++) {
        const struct announced *quota = &announcement->quotas[i];
        if (quota->remaining == ANNOUNCED_NOTHING && quota->reset_after > 0) {
            return quota->reset_after;
        }
    }
    return phrase ? phrase->wait : ANNOUNCED_NOTHING;
}

struct refusal refusal_judge(int status, const struct announcement *announcement, const char *body,
                             size_t size) {
    struct refusal refusal = {.kind = REFUSAL_NONE, .wait = ANNOUNCED_NOTHING};
    size = body ? MIN(size, REFUSAL_BODY_MAX) : 0;
    if (status == HTTP_OK && is_graphql_refusal(body, size)) {
        refusal.kind = REFUSAL_THROTTLED;
    }
    if (!refusal_possible(status)) {
        return refusal;
    }

    json_auto_t *root = size > 0 ? reply_json_parse(body, size, NULL) : NULL;
    if (says(root, "error.type", "insufficient_quota") ||
        says(root, "error.code", "insufficient_quota")) {
        refusal.kind = REFUSAL_INCURABLE;
        refusal.cause =
            "the account is out of credit or over its spending cap (insufficient_quota)";
        return refusal;
    }
    const struct phrase *phrase = find_phrase(body, size);
    refusal.kind = kind_of(status, announcement, phrase);
    if (refusal.kind == REFUSAL_THROTTLED) {
        refusal.wait = implied_wait(announcement, root, phrase);
    }
    return refusal;
}
