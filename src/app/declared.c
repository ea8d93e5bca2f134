#include "app/declared.h"

#define LONGEST_DATING (2 * USEC_SECOND)

static void free_key_rules(void *data) {
    struct key_rules *own = data;
    g_free(own->rules);
    g_free(own);
}

static GHashTable *rules_by_key(const GArray *rates_for) {
    GHashTable *table = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_key_rules);
    for (guint i = 0; i < rates_for->len; i++) {
        const struct options_key_rule *given =
            &g_array_index(rates_for, struct options_key_rule, i);
        struct key_rules *own = g_hash_table_lookup(table, given->key);
        if (!own) {
            own = g_new0(struct key_rules, 1);
            g_hash_table_insert(table, g_strdup(given->key), own);
        }
        own->rules = g_renew(struct rule, own->rules, own->count + 1);
        own->rules[own->count++] = given->rule;
    }
    return table;
}

static struct terms terms_of(const GArray *rules, const struct options *options) {
    return (struct terms){
        .rules = (const struct rule *)rules->data,
        .rule_count = rules->len,
        .reserve = options->dynamic.reserve,
    };
}

/* An id has only two ledgers of its own, and a monthly run must still find its limits there. */
#define ID_LINGER (40 * USEC_DAY)

static usec key_linger(const struct options *options) {
    /* Anyone can make up keys for a server, and they must not pile up in the store. */
    if (options->command == COMMAND_SERVE) {
        return USEC_MINUTE;
    }
    return options_are_keyed(options) ? USEC_DAY : ID_LINGER;
}

struct book_terms declared_terms(const struct options *options) {
    const struct options_limits *limits = &options->limits;
    struct book_terms terms = {
        .key = terms_of(limits->rates, options),
        .total = terms_of(limits->total_rates, options),
        .rules_for = limits->rates_for->len > 0 ? rules_by_key(limits->rates_for) : NULL,
    };
    terms.key.slots = limits->slots;
    terms.key.linger = key_linger(options);
    terms.total.linger = ID_LINGER;
    if (options->dynamic.quota_url || options->dynamic.quota_cmd) {
        terms.key.poll_interval = options->dynamic.quota_interval;
    }
    return terms;
}

void declared_clear(struct book_terms *terms) {
    g_clear_pointer(&terms->rules_for, g_hash_table_unref);
}

usec declared_dating_cap(const struct options *options) {
    const struct options_limits *limits = &options->limits;
    const GArray *const lists[] = {limits->rates, limits->total_rates};
    usec shortest = USEC_NEVER;
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++) {
        for (guint i = 0; i < lists[list]->len; i++) {
            shortest = MIN(shortest, rule_span(&g_array_index(lists[list], struct rule, i)));
        }
    }
    for (guint i = 0; i < limits->rates_for->len; i++) {
        const struct rule *rule =
            &g_array_index(limits->rates_for, struct options_key_rule, i).rule;
        shortest = MIN(shortest, rule_span(rule));
    }
    if (shortest == USEC_NEVER) {
        /* A limit may be stored under the id; its span is not known here. */
        return options->sharing.id ? USEC_SECOND / 3 : 0;
    }
    return MIN(shortest / 3, LONGEST_DATING);
}
