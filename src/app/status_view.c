#include "app/status_view.h"

#include "app/figures.h"
#include "app/lessons.h"

#include <inttypes.h>
#include <stdio.h>

struct presence {
    int64_t holders; /* Processes. */
    int64_t running; /* Jobs. */
    int64_t waiters; /* Processes. */
};

static void add_waiters(GHashTable *clients, const struct ledger *ledger) {
    LIST_EACH (waiter, ledger->waiters) {
        g_hash_table_add(clients, &waiter->client);
    }
}

static struct presence presence_in(const struct admin_view *view) {
    struct presence presence = {0};
    LIST_EACH (holding, view->key.holdings) {
        if (holding->scope == SCOPE_DECLARED) {
            presence.holders++;
            presence.running += holding->count;
        }
    }
    g_autoptr(GHashTable) clients = g_hash_table_new(g_int64_hash, g_int64_equal);
    add_waiters(clients, &view->key);
    add_waiters(clients, &view->total);
    presence.waiters = g_hash_table_size(clients);
    return presence;
}

static void print_quota(const struct summary *quota) {
    printf("%.15g", cost_units(quota->remaining));
    if (quota->limit > 0) {
        printf(" of %.15g", cost_units(quota->limit));
    }
    printf(" %s left", cost_unit_name(quota->unit));
    if (quota->reset_at > quota->time) {
        g_autofree char *wait = figures_wait(quota->reset_at - quota->time);
        printf("; not all back for %s", wait);
    }
    putchar('\n');
}

static void print_lesson(const struct lesson *lesson) {
    g_autofree char *raw = lessons_subject(lesson->origin, lesson->resource);
    g_autofree char *subject = g_strescape(raw, NULL);
    if (lesson->quota.limit != 0) {
        printf("announced  %s: ", subject);
        print_quota(&lesson->quota);
    }
    if (lesson->pace > 0) {
        printf("pace       %s: %.3g/s, from its %s\n", subject, lesson->pace,
               lesson->pace_is_stated ? "headers" : "refusals");
    }
    if (lesson->paused_for > 0) {
        g_autofree char *wait = figures_wait(lesson->paused_for);
        printf("paused     %s: for %s\n", subject, wait);
    }
}

static void print_ledger(const struct ledger *ledger, const char *label,
                         const struct reserve *reserve, usec now) {
    LIST_EACH (limit, ledger->limits) {
        const struct rule *rule = &limit->meter.rule;
        if (!limit->history) {
            const struct summary summary = summary_of_limit(ledger, limit, now);
            printf("%-10s %s, %s: ", label, rule_format(rule).text,
                   rule_algorithm_name(rule->algorithm));
            print_quota(&summary);
        }
    }
    LIST_EACH (origin, ledger->origins) {
        const struct lesson lesson = lesson_of(ledger, origin, reserve, now);
        print_lesson(&lesson);
    }
}

void status_view_print(const struct admin_view *view, const struct reserve *reserve) {
    if (!ledger_is_limited(&view->key) && !ledger_is_limited(&view->total)) {
        puts("limit      none is stored; the state of a key is shown with --key");
    }
    print_ledger(&view->key, "limit", reserve, view->time);
    print_ledger(&view->total, "total", reserve, view->time);
    const struct presence presence = presence_in(view);
    printf("holders    %" PRId64 ", running %" PRId64, presence.holders, presence.running);
    if (ledger_slots(&view->key) > 0) {
        printf(" of %" PRId64 " slots", ledger_slots(&view->key));
    }
    printf("\nwaiters    %" PRId64 "\n", presence.waiters);
}

static void add_ledger(json_t *status, const struct ledger *ledger, bool is_total,
                       const struct reserve *reserve, usec now) {
    LIST_EACH (limit, ledger->limits) {
        const struct rule *rule = &limit->meter.rule;
        if (!limit->history) {
            const struct summary summary = summary_of_limit(ledger, limit, now);
            json_t *object = json_pack("{sssssb}", "rate", rule_format(rule).text, "algorithm",
                                       rule_algorithm_name(rule->algorithm), "total", is_total);
            figures_set_summary(object, &summary);
            json_array_append_new(json_object_get(status, "limits"), object);
        }
    }
    LIST_EACH (origin, ledger->origins) {
        if (origin_is_limited(origin)) {
            const struct lesson lesson = lesson_of(ledger, origin, reserve, now);
            json_array_append_new(json_object_get(status, "learned"), lessons_one_to_json(&lesson));
        }
    }
}

void status_view_print_json(const struct admin_view *view, const struct reserve *reserve) {
    struct summary tightest = {.time = view->time};
    summary_narrow(&tightest, &view->key, reserve, &COST_DEFAULT);
    summary_narrow(&tightest, &view->total, reserve, &COST_DEFAULT);
    const struct presence presence = presence_in(view);
    const json_int_t slots = ledger_slots(&view->key);

    json_t *status = json_object();
    figures_set_summary(status, &tightest);
    json_object_update_new(
        status,
        json_pack("{sI s[] s[] so sI sI sI}", "time_ms", (json_int_t)(view->time / USEC_MS),
                  "limits", "learned", "slots", slots > 0 ? json_integer(slots) : json_null(),
                  "holders", (json_int_t)presence.holders, "running", (json_int_t)presence.running,
                  "waiters", (json_int_t)presence.waiters));
    add_ledger(status, &view->key, false, reserve, view->time);
    add_ledger(status, &view->total, true, reserve, view->time);
    figures_print(status);
}
