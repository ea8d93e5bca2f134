#include "app/run/coverage.h"

#include "base/redact.h"

static const struct options_key_rule *key_rule_at(const struct options_limits *limits,
                                                  guint index) {
    return &g_array_index(limits->rates_for, struct options_key_rule, index);
}

void coverage_init(struct coverage *coverage, const struct options_limits *limits) {
    *coverage = (struct coverage){
        .limits = limits,
        .unseen_keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    for (guint i = 0; i < limits->rates_for->len; i++) {
        g_hash_table_add(coverage->unseen_keys, g_strdup(key_rule_at(limits, i)->key));
    }
    for (guint i = 0; i < limits->settlements->len; i++) {
        cost_set(&coverage->units, g_array_index(limits->settlements, struct settlement, i).unit, 1,
                 NULL);
    }
}

void coverage_clear(struct coverage *coverage) {
    g_clear_pointer(&coverage->unseen_keys, g_hash_table_unref);
}

void coverage_note(struct coverage *coverage, const struct job *job) {
    if (job->kind == JOB_INVALID) {
        return;
    }
    coverage->jobs++;
    for (size_t i = 0; i < COST_NAMED_MAX && job->cost.units[i]; i++) {
        cost_set(&coverage->units, job->cost.units[i], 1, NULL);
    }
    if (job->key && g_hash_table_size(coverage->unseen_keys) > 0) {
        g_hash_table_remove(coverage->unseen_keys, job->key);
    }
}

static bool check_rule(const struct coverage *coverage, const struct rule *rule, GError **error) {
    if (rule->unit == UNIT_REQUESTS || coverage->jobs == 0 ||
        cost_get(&coverage->units, rule->unit) > 0) {
        return true;
    }
    const char *unit = cost_unit_name(rule->unit);
    const GQuark other = coverage->units.units[0];
    g_autofree char *hint =
        other ? g_strdup_printf(" (jobs do spend %s)", cost_unit_name(other)) : g_strdup("");
    return error_set(
        error, ERROR_USAGE,
        "the rate %s would limit nothing, since no job at hand has a cost in %s%s; give "
        "--cost %s=N, which may be 0",
        rule_format(rule).text, unit, hint, unit);
}

bool coverage_check_units(const struct coverage *coverage, GError **error) {
    const struct options_limits *limits = coverage->limits;
    bool covered = true;
    for (guint i = 0; covered && i < limits->rates->len; i++) {
        covered = check_rule(coverage, &g_array_index(limits->rates, struct rule, i), error);
    }
    for (guint i = 0; covered && i < limits->total_rates->len; i++) {
        covered = check_rule(coverage, &g_array_index(limits->total_rates, struct rule, i), error);
    }
    return covered;
}

void coverage_tell_keys(const struct coverage *coverage, struct log *log) {
    GHashTableIter iter;
    void *key = NULL;
    g_hash_table_iter_init(&iter, coverage->unseen_keys);
    while (coverage->jobs > 0 && g_hash_table_iter_next(&iter, &key, NULL)) {
        g_autofree char *shown = redact_key(key, coverage->limits->key);
        log_notice(log, "--rate-for: no job has the key %s", shown);
    }
}
