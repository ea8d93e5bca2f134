/* `ratelim status`: the stored ledgers, as the options' limits and quota source would amend them.
 */
#include "app/attempts.h"
#include "app/commands.h"
#include "app/declared.h"
#include "app/limiter.h"
#include "app/status_view.h"

static bool read_stored(struct admin_view *view, struct event_base *base,
                        const struct options *options, const char *key, GError **error) {
    if (!options->sharing.id) {
        view->time = usec_unix();
        return true;
    }
    struct backend *backend = limiter_open_backend(base, &options->sharing, error);
    const bool read = backend && admin_inspect(view, base, backend, key, error);
    if (backend) {
        backend->ops->free(backend);
    }
    return read;
}

struct poll {
    struct admin_view *view;
    GError **error;
    bool done;
};

static void on_answer(void *data, const struct quota_answer *answer) {
    struct poll *poll = data;
    poll->done = true;
    if (!answer->announcement) {
        error_set(poll->error, ERROR_STORE, "%s", answer->problem);
        return;
    }
    const char *resource = answer->announcement->resource;
    g_autofree char *name = scope_source_origin(resource);
    struct origin *source = ledger_origin(&poll->view->key, name, "");
    const usec now = poll->view->time;
    LIST_CLEAR(source->quotas);
    origin_learn(source, answer->announcement, &COST_DEFAULT, now, now);
    g_strlcpy(source->resource, resource, sizeof source->resource);
}

static bool ask_source(struct admin_view *view, struct event_base *base,
                       const struct options *options, GError **error) {
    struct quota_source *source = NULL;
    struct exec *exec = attempts_new_exec(base, options, options->http.headers, 1, error);
    if (exec && attempts_new_source(&source, exec, options, error) && source) {
        struct poll poll = {.view = view, .error = error};
        quota_source_poll(source, on_answer, &poll);
        while (!poll.done) {
            event_base_loop(base, EVLOOP_ONCE);
        }
    }
    g_clear_pointer(&exec, exec_free);
    g_clear_pointer(&source, quota_source_free);
    return !*error;
}

static void declare(struct ledger *ledger, struct terms terms, usec now) {
    ledger_declare(ledger, &terms, 0, false);
    ledger_advance(ledger, now);
}

int command_status(struct event_base *base, const struct options *options, GError **error) {
    if (!options->sharing.id && !options->dynamic.quota_url && !options->dynamic.quota_cmd) {
        error_set(error, ERROR_USAGE, "status needs --id NAME, --redis URL or a quota source");
        return EXIT_USAGE;
    }
    const char *key = options->limits.key ? options->limits.key : "";
    struct admin_view view = {0};
    if (read_stored(&view, base, options, key, error) && ask_source(&view, base, options, error)) {
        struct book_terms terms = declared_terms(options);
        declare(&view.key, book_terms_for(&terms, key), view.time);
        declare(&view.total, terms.total, view.time);
        declared_clear(&terms);
        (options->output.json ? status_view_print_json
                              : status_view_print)(&view, &options->dynamic.reserve);
    }
    ledger_clear(&view.key);
    ledger_clear(&view.total);
    return EXIT_DONE;
}
