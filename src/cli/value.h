/** The kinds of value that options have, and how the text of each becomes a field. */
#pragma once

#include "cli/options.h"

struct option_spec;

/** Where a value goes. */
struct value_target {
    const struct option_spec *option;
    void *field;       /**< Of the C type that the kind's macro below names. */
    GPtrArray *memory; /**< Takes whatever the field comes to point at. */
};

struct value_kind {
    /** `text` lives as long as `memory`. A message names neither the option nor the whole text. */
    bool (*parse)(const struct value_target *target, const char *text, GError **error);
    bool repeats;   /**< Each use adds to the field. */
    bool shown;     /**< The text is never a credential, so a message may repeat it. */
    bool free_form; /**< Any character may be meant, `#` and `;` too. */
    bool is_path;
};

extern const struct value_kind value_flag, value_choice, value_count, value_number, value_size,
    value_amount, value_duration, value_delay, value_name, value_text, value_path, value_names,
    value_method, value_token, value_user, value_regex, value_headers, value_rates, value_key_rates,
    value_costs, value_settlements, value_reserve, value_statuses, value_exits, value_shard,
    value_halt, value_breaker;

/*
 * For a row of the table: the kind, and the member of struct options that it fills.
 * A member of the wrong type does not compile.
 */
/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): types and member names cannot be parenthesised. */
#define VALUE_AT(how, type, member) \
    .kind = &(how), \
    .offset = _Generic(((struct options *)0)->member, type: offsetof(struct options, member))
/** An enum whose constants count from 0, in the order of the row's "a|b|c" placeholder. */
#define CHOICE(member) \
    .kind = &value_choice, \
    .offset = _Generic(((struct options *)0)->member, \
                       int: offsetof(struct options, member), \
                       unsigned: offsetof(struct options, member))
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */
#define FLAG(member) VALUE_AT(value_flag, bool, member)
#define COUNT(member) VALUE_AT(value_count, int64_t, member)   /**< From 1. */
#define NUMBER(member) VALUE_AT(value_number, int64_t, member) /**< From 0. */
#define SIZE(member) VALUE_AT(value_size, int64_t, member)
#define AMOUNT(member) VALUE_AT(value_amount, amount, member)
#define DURATION(member) VALUE_AT(value_duration, usec, member) /**< Above 0. */
#define DELAY(member) VALUE_AT(value_delay, usec, member)       /**< May be 0. */
#define NAME(member) VALUE_AT(value_name, const char *, member) /**< A name or a URL. */
#define TEXT(member) VALUE_AT(value_text, const char *, member) /**< Free-form. */
#define PATH(member) VALUE_AT(value_path, const char *, member)
#define NAMES(member) VALUE_AT(value_names, const char **, member)
#define METHOD(member) VALUE_AT(value_method, const char *, member)
#define TOKEN(member) VALUE_AT(value_token, const char *, member) /**< A header's name. */
#define USER(member) VALUE_AT(value_user, const char *, member)
#define REGEX(member) VALUE_AT(value_regex, const char *, member)
#define HEADERS(member) VALUE_AT(value_headers, const char **, member)
#define RATES(member) VALUE_AT(value_rates, GArray *, member)
#define KEY_RATES(member) VALUE_AT(value_key_rates, GArray *, member)
#define COSTS(member) VALUE_AT(value_costs, const char **, member)
#define SETTLEMENTS(member) VALUE_AT(value_settlements, GArray *, member)
#define RESERVE(member) VALUE_AT(value_reserve, struct reserve, member)
#define STATUSES(member) VALUE_AT(value_statuses, const int *, member)
#define EXITS(member) VALUE_AT(value_exits, const int *, member)
#define SHARD(member) VALUE_AT(value_shard, struct options_shard, member)
#define HALT(member) VALUE_AT(value_halt, struct options_halt, member)
#define BREAKER(member) VALUE_AT(value_breaker, struct options_breaker, member)

/** Hand `block` over to `memory`, and return it. */
void *value_keep(GPtrArray *memory, void *block);

/** Whether `text` turns a flag off. */
bool value_is_off(const char *text);

/** Split "[UNIT=]TEMPLATE". Returns the template, or NULL if the unit is not a name. */
const char *value_split_cost(GQuark *unit, const char *text, GError **error);
