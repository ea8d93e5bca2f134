#include "cli/check.h"

#include "cli/settings.h"
#include "cli/value.h"
#include "job/url.h"

#include <math.h>
#include <string.h>

static bool has_any(const GArray *settings, char *const *names) {
    while (*names && !settings_find(settings, *names)) {
        names++;
    }
    return *names != NULL;
}

/* Only for the command line: a config file may set what some runs have no use for. */
static bool check_needs(const GArray *settings, GError **error) {
    for (const struct option_spec *option = table; option->name; option++) {
        const struct setting *given = option->needs ? settings_find(settings, option->name) : NULL;
        if (!given || given->source != SOURCE_ARGUMENTS) {
            continue;
        }
        g_auto(GStrv) names = g_strsplit(option->needs, "|", 0);
        if (!has_any(settings, names)) {
            g_autofree char *list = g_strjoinv(" or --", names);
            return error_set(error, ERROR_USAGE, "--%s needs --%s", option->name, list);
        }
    }
    return true;
}

/* A profile written for lists may hold a template, which only a list can fill. */
static bool check_templates(struct options *options, const GArray *settings, GError **error) {
    const unsigned purposes = commands[options->command].purposes;
    for (guint i = 0; i < settings->len && !(purposes & FOR_LIST); i++) {
        const struct setting *setting = &g_array_index(settings, struct setting, i);
        if (!setting->option->is_template || !setting->place || !strchr(setting->text, '{')) {
            continue;
        }
        if (purposes & FOR_SPENDING) {
            return settings_fail(
                setting, "only a list can fill a template; give the value on the command line",
                error);
        }
        if (setting->text == options->limits.key) {
            options->limits.key = NULL;
        }
    }
    return true;
}

/* `units` serves as the set of the named units seen so far. */
static bool count_unit(struct cost *units, GQuark unit, GError **error) {
    return cost_set(units, unit, 0, NULL) ||
           error_set(error, ERROR_USAGE, "a run has at most %d named units, and %s is one more",
                     COST_NAMED_MAX, cost_unit_name(unit));
}

static GPtrArray *all_rules(const struct options_limits *limits) {
    GPtrArray *rules = g_ptr_array_new();
    for (guint i = 0; i < limits->rates->len; i++) {
        g_ptr_array_add(rules, &g_array_index(limits->rates, struct rule, i));
    }
    for (guint i = 0; i < limits->total_rates->len; i++) {
        g_ptr_array_add(rules, &g_array_index(limits->total_rates, struct rule, i));
    }
    for (guint i = 0; i < limits->rates_for->len; i++) {
        g_ptr_array_add(rules, &g_array_index(limits->rates_for, struct options_key_rule, i).rule);
    }
    return rules;
}

static bool finish_rules(const struct options_limits *limits, const GArray *settings,
                         struct cost *units, GError **error) {
    g_autoptr(GPtrArray) rules = all_rules(limits);
    bool burst_fits = false;
    for (guint i = 0; i < rules->len; i++) {
        struct rule *rule = rules->pdata[i];
        rule_configure(rule, limits->algorithm, limits->burst, limits->margin);
        burst_fits |= rule->unit == UNIT_REQUESTS && rule->burst == limits->burst;
        if (!count_unit(units, rule->unit, error)) {
            return false;
        }
    }
    const struct setting *burst = settings_find(settings, "burst");
    return !burst || burst_fits || burst->source != SOURCE_ARGUMENTS ||
           settings_fail(burst, "needs a rate of that many requests, or --algorithm bucket", error);
}

static bool finish_costs(struct options *options, struct cost *units, GError **error) {
    struct options_limits *limits = &options->limits;
    const bool literal = !(commands[options->command].purposes & FOR_LIST);
    for (const char **text = limits->costs; text && *text; text++) {
        GQuark unit = 0;
        amount quantity = 0;
        const char *value = value_split_cost(&unit, *text, error);
        if (!value || !count_unit(units, unit, error) ||
            (literal && !(cost_parse_amount(&quantity, value, error) &&
                          cost_set(&limits->cost, unit, quantity, error)))) {
            g_prefix_error(error, "--cost: ");
            return false;
        }
    }
    for (guint i = 0; i < limits->settlements->len; i++) {
        const GQuark unit = g_array_index(limits->settlements, struct settlement, i).unit;
        if (!count_unit(units, unit, error)) {
            return false;
        }
    }
    return true;
}

static bool finish_priority(struct options *options, const GArray *settings, GError **error) {
    const char *text = options->control.priority;
    if (!text || ((commands[options->command].purposes & FOR_LIST) && strchr(text, '{'))) {
        return true;
    }
    char *end = NULL;
    options->control.priority_value = g_ascii_strtod(text, &end);
    return (!*end && isfinite(options->control.priority_value)) ||
           settings_fail(settings_find(settings, "priority"), "not a number", error);
}

/* `-- COMMAND` is the rival of --url. */
static bool finish_url(struct options_input *input, const GArray *settings, GError **error) {
    if (!input->url || !input->command) {
        return true;
    }
    input->url = NULL;
    const struct setting *url = settings_find(settings, "url");
    return url->source != SOURCE_ARGUMENTS ||
           settings_fail(url, "cannot be used with -- COMMAND", error);
}

/* Keys are compared as text, so these must be spelled as --per-host spells them. */
static bool finish_hosts(struct options *options, GError **error) {
    const struct options_limits *limits = &options->limits;
    for (guint i = 0; limits->per_host && i < limits->rates_for->len; i++) {
        const char **key = &g_array_index(limits->rates_for, struct options_key_rule, i).key;
        g_autofree char *url = g_strconcat("http://", *key, NULL);
        g_autofree char *origin = strpbrk(*key, "/@?#*") ? NULL : url_origin(url, NULL);
        const char *colon = strrchr(*key, ':');
        if (!origin || (colon && !strchr(colon, ']'))) {
            return error_set(error, ERROR_USAGE,
                             "--rate-for: under --per-host a key is a host's name alone, with no "
                             "scheme, port or wildcard");
        }
        *key = value_keep(options->memory, url_origin_host(origin));
    }
    return true;
}

static bool check_store(const struct options *options, GError **error) {
    const struct command_spec *command = &commands[options->command];
    const struct options_sharing *sharing = &options->sharing;
    if (command->needs_store && !sharing->id) {
        return error_set(error, ERROR_USAGE,
                         "%s needs --id NAME or --redis URL, to find the state that calls share",
                         command->name);
    }
    return !sharing->id || sharing->redis || sharing->state_dir ||
           error_set(error, ERROR_USAGE, "there is no home folder for the state; give --state-dir");
}

static bool check_serve(const struct options *options, const GArray *settings, GError **error) {
    if (options->command != COMMAND_SERVE) {
        return true;
    }
    /* A proxy would take any lower status for consent, or pass it on as a redirect. */
    if (options->serve.deny_status < 400 || options->serve.deny_status > 599) {
        return settings_fail(settings_find(settings, "deny-status"),
                             "give a status from 400 to 599", error);
    }
    g_autoptr(GPtrArray) rules = all_rules(&options->limits);
    for (guint i = 0; i < rules->len; i++) {
        const struct rule *rule = rules->pdata[i];
        const struct setting *cost = settings_find(settings, "cost");
        if (cost && cost_get(&options->limits.cost, rule->unit) > rule_capacity(rule)) {
            return settings_fail(cost, "more than a whole limit, so no check could pass", error);
        }
    }
    return true;
}

bool check_options(struct options *options, const GArray *settings, GError **error) {
    struct cost units = {0};
    options->control.max_wait_given = settings_find(settings, "max-wait") != NULL;
    return check_needs(settings, error) && check_templates(options, settings, error) &&
           finish_rules(&options->limits, settings, &units, error) &&
           finish_costs(options, &units, error) && finish_priority(options, settings, error) &&
           finish_url(&options->input, settings, error) && finish_hosts(options, error) &&
           check_store(options, error) && check_serve(options, settings, error);
}
