#include "app/limiter.h"

#include "app/declared.h"
#include "app/poller.h"
#include "app/watch/watch.h"
#include "store/backend/redis.h"
#include "store/backend/sqlite.h"
#include "store/memory.h"
#include "store/shared.h"

struct backend *limiter_open_backend(struct event_base *base, const struct options_sharing *sharing,
                                     GError **error) {
    if (sharing->redis) {
        return redis_backend_new(base, sharing->redis, sharing->redis_prefix, sharing->id,
                                 sharing->store_timeout, error);
    }
    return sqlite_backend_new(base, sharing->state_dir, sharing->id, sharing->store_timeout, error);
}

static struct store *open_store(struct event_base *base, const struct options_sharing *sharing,
                                GError **error) {
    const usec unix_offset = usec_unix() - usec_now();
    if (!sharing->id) {
        return memory_store_new(usec_now, unix_offset);
    }
    struct backend *backend = limiter_open_backend(base, sharing, error);
    return backend ? shared_store_new(backend, usec_now, unix_offset) : NULL;
}

static enum gate_outage outage_of(const struct limiter_setup *setup) {
    const enum options_store_error choice = setup->options->sharing.on_store_error;
    if (choice == OPTIONS_STORE_ERROR_ALLOW) {
        return GATE_OUTAGE_ALLOW;
    }
    return choice == OPTIONS_STORE_ERROR_FAIL || setup->impatient ? GATE_OUTAGE_FAIL
                                                                  : GATE_OUTAGE_WAIT;
}

static void on_poll(void *data, enum poll_need need) {
    const struct limiter *limiter = data;
    poller_poll(limiter->poller, need);
}

static void on_health_changed(void *data, enum gate_health health, const GError *error) {
    struct limiter *limiter = data;
    if (limiter->watch) {
        watch_store(limiter->watch, error);
    }
    if (health == GATE_BROKEN) {
        limiter->error = g_error_copy(error);
    } else if (health == GATE_UP) {
        log_notice(limiter->setup.log, "the store is back");
    } else {
        log_error(limiter->setup.log, "%s; %s until it is back", error->message,
                  outage_of(&limiter->setup) == GATE_OUTAGE_ALLOW
                      ? "going on under this process's own copy of the limits"
                      : "granting nothing");
    }
}

static void on_foreign_rule(void *data, const struct rule *rule) {
    const struct limiter *limiter = data;
    log_notice(limiter->setup.log,
               "warning: another run with this --id declares a different limit, %s (%s); "
               "while it lasts, the strictest applies to both",
               rule_format(rule).text, rule_algorithm_name(rule->algorithm));
}

static void on_learned(void *data, const struct lesson *lesson) {
    const struct limiter *limiter = data;
    lessons_note(limiter->lessons, lesson);
    if (limiter->watch) {
        watch_lesson(limiter->watch, lesson);
    }
}

static void on_stirred(void *data) {
    const struct limiter *limiter = data;
    pump_stir(limiter->setup.pump);
}

struct limiter *limiter_new(struct event_base *base, const struct limiter_setup *setup,
                            GError **error) {
    const struct options *options = setup->options;
    struct store *store = open_store(base, &options->sharing, error);
    if (!store) {
        return NULL;
    }
    store->vigilant = setup->vigilant;
    struct limiter *limiter = g_new0(struct limiter, 1);
    limiter->setup = *setup;
    limiter->lessons = lessons_new(setup->log);
    limiter->terms = declared_terms(options);
    limiter->terms.resident = setup->resident;

    const struct options_dynamic *dynamic = &options->dynamic;
    const struct gate_options gate = {
        .terms = limiter->terms,
        .keyed = options_are_keyed(options),
        .source_resource = dynamic->quota_path ? dynamic->quota_path : dynamic->quota_resource,
        .outage = outage_of(setup),
        .client = (uint64_t)g_random_int() << 32 | g_random_int(),
        .clock = usec_now,
    };
    limiter->gate = gate_new(store, &gate,
                             &(struct gate_observer){on_poll, on_health_changed, on_foreign_rule,
                                                     on_learned, on_stirred, limiter});
    if (setup->source) {
        limiter->poller = poller_new(
            base, &(struct poller_options){setup->source, limiter->gate, setup->log,
                                           options->dynamic.quota_interval, on_stirred, limiter});
    }
    return limiter;
}

void limiter_free(struct limiter *limiter) {
    g_clear_pointer(&limiter->poller, poller_free);
    gate_free(limiter->gate);
    declared_clear(&limiter->terms);
    lessons_free(limiter->lessons);
    g_clear_error(&limiter->error);
    g_free(limiter);
}
