#include "checker.h"

#include "world.h"

#include <inttypes.h>

#define EVERY_KEY (-1)

struct visit {
    usec at;
    usec until;
    int key;
    int64_t cost;
};

struct checker {
    const struct scenario *scenario;
    GArray *visits; /* In order of time. */
};

struct checker *checker_new(const struct scenario *scenario) {
    struct checker *checker = g_new(struct checker, 1);
    *checker = (struct checker){scenario, g_array_new(false, false, sizeof(struct visit))};
    return checker;
}

void checker_free(struct checker *checker) {
    g_array_unref(checker->visits);
    g_free(checker);
}

void checker_note_arrival(struct checker *checker, int key, int64_t cost, usec until) {
    const struct visit visit = {world_now(), until, key, cost};
    g_array_append_val(checker->visits, visit);
}

static GArray *visits_of(const struct checker *checker, int key) {
    GArray *own = g_array_new(false, false, sizeof(struct visit));
    for (guint i = 0; i < checker->visits->len; i++) {
        const struct visit *visit = &g_array_index(checker->visits, struct visit, i);
        if (key == EVERY_KEY || visit->key == key) {
            g_array_append_vals(own, visit, 1);
        }
    }
    return own;
}

/* The most that may arrive from `first` to `last`, both included; negative if there is no bound. */
static double allowance(const struct scenario *scenario, const struct rule *rule, usec first,
                        usec last) {
    const double count = (double)rule->count / AMOUNT_ONE;
    if (rule->algorithm == ALGORITHM_WINDOW) {
        return last - first < rule->period ? count : -1;
    }
    if (rule->algorithm == ALGORITHM_FIXED) {
        return (WORLD_EPOCH + first) / rule->period == (WORLD_EPOCH + last) / rule->period ? count
                                                                                           : -1;
    }
    /* A bucket that refills within 100 ms is kept by starts, which uneven travel can bunch. */
    const bool is_shallow = rule->burst * rule->period / rule->count < 100 * USEC_MS;
    const usec span =
        last - first + 1 + (is_shallow ? scenario->request_delay + 8 * scenario->store_delay : 0);
    return (double)rule->burst / AMOUNT_ONE + count * (double)span / (double)rule->period;
}

static char *judge_rule(const struct scenario *scenario, const GArray *visits,
                        const struct rule *rule) {
    const struct visit *all = (const struct visit *)visits->data;
    for (guint first = 0; first < visits->len; first++) {
        int64_t spent = 0;
        for (guint last = first; last < visits->len; last++) {
            const double allowed = allowance(scenario, rule, all[first].at, all[last].at);
            if (allowed < 0) {
                break;
            }
            spent += all[last].cost;
            if ((double)spent > allowed) {
                return g_strdup_printf("over the limit: %" PRId64 " from %" PRId64 " to %" PRId64
                                       " under %s (%s)",
                                       spent, all[first].at, all[last].at, rule_format(rule).text,
                                       rule_algorithm_name(rule->algorithm));
            }
        }
    }
    return NULL;
}

static char *judge_slots(const GArray *visits, int64_t slots) {
    const struct visit *all = (const struct visit *)visits->data;
    for (guint i = 0; i < visits->len; i++) {
        int64_t present = 0;
        for (guint earlier = 0; earlier <= i; earlier++) {
            present += all[earlier].until > all[i].at;
        }
        if (present > slots) {
            return g_strdup_printf("%" PRId64 " in flight at %" PRId64, present, all[i].at);
        }
    }
    return NULL;
}

/* All work is there from the start, so the last arrival is due when the limit has earned it. */
static char *judge_idleness(const struct scenario *scenario, const GArray *visits) {
    const struct rule *rule = &scenario->rules[0];
    const amount at_once = rule->algorithm == ALGORITHM_BUCKET ? rule->burst : rule->count;
    const double round = (double)at_once * (double)rule->period / (double)rule->count;
    const double rounds = (double)visits->len * AMOUNT_ONE / (double)at_once;
    /* What is spent counts from its arrival, so each round also takes the way there. */
    const double travel = (double)(scenario->request_delay + 2 * scenario->store_delay);
    const double start = (double)(4 * scenario->store_delay * (scenario->clients + 2));
    const double due = start + travel + rounds * (1.01 * round + (double)rule->margin + travel);
    const usec last = visits->len ? g_array_index(visits, struct visit, visits->len - 1).at : 0;
    return (double)last > due ? g_strdup_printf("quota sat idle: the last arrival was at %" PRId64
                                                ", and due by %.0f under %s (%s)",
                                                last, due, rule_format(rule).text,
                                                rule_algorithm_name(rule->algorithm))
                              : NULL;
}

static char *judge_key(const struct checker *checker, int key) {
    const struct scenario *scenario = checker->scenario;
    g_autoptr(GArray) visits = visits_of(checker, key);
    char *fault = NULL;
    for (size_t i = 0; i < scenario->rule_count && !fault; i++) {
        fault = judge_rule(scenario, visits, &scenario->rules[i]);
    }
    if (!fault && scenario->slots > 0) {
        fault = judge_slots(visits, scenario->slots);
    }
    return !fault && scenario_is_calm(scenario) ? judge_idleness(scenario, visits) : fault;
}

char *checker_judge(const struct checker *checker) {
    const struct scenario *scenario = checker->scenario;
    char *fault =
        scenario->total.count > 0 ? judge_rule(scenario, checker->visits, &scenario->total) : NULL;
    for (int key = 0; key < MAX(scenario->keys, 1) && !fault; key++) {
        fault = judge_key(checker, key);
    }
    return fault;
}
