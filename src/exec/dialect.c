#include "exec/dialect.h"

static const struct dialect_family common = {.name = ""};
static const struct dialect_family ietf = {.name = "standard"};
static const struct dialect_family reads = {.name = "read"};
static const struct dialect_family daily = {.name = "daily"};
static const struct dialect_family requests = {.name = "requests", .refills = true};
static const struct dialect_family tokens = {.name = "tokens", .unit = "tokens", .refills = true};

/* Anthropic rounds what remains to the nearest thousand tokens. */
#define ROUNDED(unit_name) \
    { .name = (unit_name), .unit = (unit_name), .refills = true, .rounding = 500 * AMOUNT_ONE }
static const struct dialect_family all_tokens = ROUNDED("tokens");
static const struct dialect_family input_tokens = ROUNDED("input_tokens");
static const struct dialect_family output_tokens = ROUNDED("output_tokens");

/* Shopify's standard plan, which is its slowest. */
static const struct dialect_family leaky = {
    .name = "calls", .refills = true, .drain = USEC_SECOND / 2};

#define NAMED(text) .name = (text), .length = sizeof(text) - 1

static const struct dialect_header headers[] = {
    {NAMED("date"), .meaning = MEANS_DATE},
    {NAMED("age"), .meaning = MEANS_AGE},
    {NAMED("retry-after"), .meaning = MEANS_RETRY_AFTER},
    {NAMED("retry-after-ms"), .meaning = MEANS_RETRY_AFTER_MS},

    /* The IETF drafts from 07 on. */
    {NAMED("ratelimit"), MEANS_STATE, .family = &ietf},
    {NAMED("ratelimit-policy"), MEANS_POLICY, .family = &ietf},

    /* The drafts up to 06, Docker Hub and GitLab. */
    {NAMED("ratelimit-limit"), MEANS_LIMIT, .family = &ietf},
    {NAMED("ratelimit-remaining"), MEANS_REMAINING, .family = &ietf},
    {NAMED("ratelimit-observed"), MEANS_USED, .family = &ietf},
    {NAMED("ratelimit-reset"), MEANS_RESET, .family = &ietf},
    {NAMED("ratelimit-resettime"), MEANS_RESET, .family = &ietf},
    {NAMED("ratelimit-name"), .meaning = MEANS_RESOURCE},

    /* GitHub, Discord, Reddit, Mastodon, Jira and many more. */
    {NAMED("x-ratelimit-limit"), MEANS_LIMIT, .family = &common},
    {NAMED("x-ratelimit-remaining"), MEANS_REMAINING, .family = &common},
    {NAMED("x-ratelimit-used"), MEANS_USED, .family = &common},
    {NAMED("x-ratelimit-reset"), MEANS_RESET, .family = &common},
    {NAMED("x-ratelimit-reset-after"), MEANS_RESET, .family = &common},
    {NAMED("x-ratelimit-resource"), .meaning = MEANS_RESOURCE},
    {NAMED("x-ratelimit-bucket"), .meaning = MEANS_RESOURCE},
    {NAMED("ratelimit-reason"), .meaning = MEANS_LIMITED},

    /* X, Okta and Crossref. */
    {NAMED("x-rate-limit-limit"), MEANS_LIMIT, .family = &common},
    {NAMED("x-rate-limit-remaining"), MEANS_REMAINING, .family = &common},
    {NAMED("x-rate-limit-reset"), MEANS_RESET, .family = &common},
    {NAMED("x-rate-limit-interval"), MEANS_WINDOW, .family = &common},

    /* Strava. */
    {NAMED("x-ratelimit-usage"), MEANS_USED, &common, {15 * USEC_MINUTE, USEC_DAY}},
    {NAMED("x-readratelimit-limit"), MEANS_LIMIT, .family = &reads},
    {NAMED("x-readratelimit-usage"), MEANS_USED, &reads, {15 * USEC_MINUTE, USEC_DAY}},

    /* OpenAI. */
    {NAMED("x-ratelimit-limit-requests"), MEANS_LIMIT, .family = &requests},
    {NAMED("x-ratelimit-remaining-requests"), MEANS_REMAINING, .family = &requests},
    {NAMED("x-ratelimit-reset-requests"), MEANS_RESET, .family = &requests},
    {NAMED("x-ratelimit-limit-tokens"), MEANS_LIMIT, .family = &tokens},
    {NAMED("x-ratelimit-remaining-tokens"), MEANS_REMAINING, .family = &tokens},
    {NAMED("x-ratelimit-reset-tokens"), MEANS_RESET, .family = &tokens},
    {NAMED("x-should-retry"), .meaning = MEANS_SHOULD_RETRY},

    /* Anthropic. */
    {NAMED("anthropic-ratelimit-requests-limit"), MEANS_LIMIT, .family = &requests},
    {NAMED("anthropic-ratelimit-requests-remaining"), MEANS_REMAINING, .family = &requests},
    {NAMED("anthropic-ratelimit-requests-reset"), MEANS_RESET, .family = &requests},
    {NAMED("anthropic-ratelimit-tokens-limit"), MEANS_LIMIT, .family = &all_tokens},
    {NAMED("anthropic-ratelimit-tokens-remaining"), MEANS_REMAINING, .family = &all_tokens},
    {NAMED("anthropic-ratelimit-tokens-reset"), MEANS_RESET, .family = &all_tokens},
    {NAMED("anthropic-ratelimit-input-tokens-limit"), MEANS_LIMIT, .family = &input_tokens},
    {NAMED("anthropic-ratelimit-input-tokens-remaining"), MEANS_REMAINING, .family = &input_tokens},
    {NAMED("anthropic-ratelimit-input-tokens-reset"), MEANS_RESET, .family = &input_tokens},
    {NAMED("anthropic-ratelimit-output-tokens-limit"), MEANS_LIMIT, .family = &output_tokens},
    {NAMED("anthropic-ratelimit-output-tokens-remaining"), MEANS_REMAINING,
     .family = &output_tokens},
    {NAMED("anthropic-ratelimit-output-tokens-reset"), MEANS_RESET, .family = &output_tokens},

    /* HubSpot. Its day ends at midnight in a zone that it does not name, so look every hour. */
    {NAMED("x-hubspot-ratelimit-max"), MEANS_LIMIT, .family = &common},
    {NAMED("x-hubspot-ratelimit-remaining"), MEANS_REMAINING, .family = &common},
    {NAMED("x-hubspot-ratelimit-interval-milliseconds"), MEANS_WINDOW_MS, .family = &common},
    {NAMED("x-hubspot-ratelimit-daily"), MEANS_LIMIT, .family = &daily},
    {NAMED("x-hubspot-ratelimit-daily-remaining"), MEANS_REMAINING, &daily, {USEC_HOUR}},

    /* Shopify. */
    {NAMED("x-shopify-shop-api-call-limit"), MEANS_USED_OF_LIMIT, .family = &leaky},

    /* Stripe. */
    {NAMED("stripe-rate-limited-reason"), .meaning = MEANS_LIMITED},
    {NAMED("stripe-should-retry"), .meaning = MEANS_SHOULD_RETRY},
};

const struct dialect_header *dialect_find(const char *name, size_t length) {
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++) {
        /* Setting the case bit spares nearly every other header the call. */
        if (headers[i].length == length && headers[i].name[0] == (name[0] | ('a' - 'A')) &&
            g_ascii_strncasecmp(headers[i].name, name, length) == 0) {
            return &headers[i];
        }
    }
    return NULL;
}
