/** A declared limit, such as 100/5m, and how it is counted. */
#pragma once

#include "base/cost.h"
#include "base/usec.h"

enum algorithm {
    ALGORITHM_WINDOW, /**< At most `count` in any span of `period`. */
    ALGORITHM_BUCKET, /**< A bucket of `burst` tokens, refilled continuously. */
    ALGORITHM_FIXED,  /**< `count` afresh each period of the UTC clock. */
};

/** Stands for "not given" where a margin is expected. */
#define RULE_MARGIN_AUTO ((usec)-1)

struct rule {
    GQuark unit;
    enum algorithm algorithm;
    amount count;
    usec period;
    amount burst; /**< How much may start at once. */
    usec margin;  /**< How much later than it seemed a request may have arrived. */
};

/**
 * Parse a limit such as "100/5m" or "90000tokens/m", as a window with the default margin.
 * On failure, leaves `out` alone and names the bad part of `text` in `error`.
 */
bool rule_parse(struct rule *out, const char *text, GError **error);

/** Apply --algorithm, --burst (0 if not given; it counts requests only) and --margin. */
void rule_configure(struct rule *rule, enum algorithm algorithm, amount burst, usec margin);

/** The most that one job may cost. */
amount rule_capacity(const struct rule *rule);

/** How long the rule takes to earn `quantity` at its steady rate, rounded up. */
usec rule_time_for(const struct rule *rule, amount quantity);

/** How long a full allowance takes to come back. */
usec rule_span(const struct rule *rule);

bool rule_equal(const struct rule *a, const struct rule *b);

const char *rule_algorithm_name(enum algorithm algorithm);

struct rule_text {
    char text[96];
};

/** Such as "100/5m". Use as `rule_format(&rule).text`. */
struct rule_text rule_format(const struct rule *rule);
