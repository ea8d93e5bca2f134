/* `ratelim wrap`: run a script with shims first on its PATH, and be the gate that they ask. */
#include "app/commands.h"
#include "app/foreground.h"
#include "app/signals.h"
#include "app/wrap/calls.h"
#include "base/file.h"
#include "exec/curl/den.h"

#include <signal.h>
#include <string.h>

/* How long what the script left in the background is given to make its next call. */
#define LINGER USEC_SECOND

struct wrap {
    struct event_base *base;
    struct engine engine;
    struct den den;
    struct calls *calls;
    struct switchboard *switchboard;
    struct foreground script;
    struct event *slack; /* Pending while anything that the script started still runs. */
    usec script_ended;   /* 0 until then. */
    bool is_signalled;
    bool is_over;
};

/* When to stop taking calls, as things stand. */
static usec closes_at(const struct wrap *wrap) {
    const struct calls_count count = calls_count(wrap->calls);
    if (!wrap->script_ended || (count.open > 0 && !wrap->is_signalled)) {
        return USEC_NEVER;
    }
    const bool may_call = event_pending(wrap->slack, EV_READ, NULL) && !wrap->is_signalled;
    return may_call ? MAX(wrap->script_ended, count.last_closed) + LINGER : 0;
}

static usec advance(void *data) {
    struct wrap *wrap = data;
    struct engine *engine = &wrap->engine;
    if (wrap->switchboard && closes_at(wrap) <= usec_now()) {
        g_clear_pointer(&wrap->switchboard, switchboard_free);
        dispatcher_stop(engine->dispatcher);
    }
    /* A script that waits for one call makes no other, so a hopeless wait ends at once. */
    const usec next = engine_advance(engine, false);
    if (wrap->switchboard) {
        return MIN(next, closes_at(wrap));
    }
    wrap->is_over = engine_wind_down(engine);
    return next;
}

static void on_start(void *data, const struct job *job, const struct hop *hop,
                     const struct attempt_callbacks *callbacks, void *attempt) {
    const struct wrap *wrap = data;
    calls_start(wrap->calls, job, hop, callbacks, attempt);
}

static void on_finished(void *data, const struct result *result) {
    const struct wrap *wrap = data;
    calls_finish(wrap->calls, result);
}

static bool is_complete(void *data) {
    const struct wrap *wrap = data;
    return wrap->script_ended != 0;
}

static void on_slack(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    const struct wrap *wrap = data;
    pump_stir(wrap->engine.pump);
}

static void on_signal(int number, bool from_terminal, void *data) {
    struct wrap *wrap = data;
    foreground_pass_signal(&wrap->script, number, from_terminal);
    wrap->is_signalled |= number != SIGUSR1 && number != SIGUSR2;
    pump_stir(wrap->engine.pump);
}

static bool check_shims(const char *const *names, GError **error) {
    for (; names && *names; names++) {
        g_autofree char *path = g_find_program_in_path(*names);
        if (strchr(*names, '/') || **names == '.') {
            return error_set(error, ERROR_USAGE,
                             "--shim %s: give the bare name that the script calls it by", *names);
        }
        if (!path) {
            return error_set(error, ERROR_USAGE, "--shim %s: no such program is on PATH", *names);
        }
    }
    return true;
}

/* The same for two processes that draw on one limit; NULL if no other can draw on ours. */
static char *name_limit(const struct options *options) {
    const struct options_sharing *sharing = &options->sharing;
    if (!sharing->id) {
        return NULL;
    }
    g_autofree char *name =
        g_strjoin("\n", sharing->id, sharing->redis ? sharing->redis : sharing->state_dir,
                  sharing->redis_prefix, options->limits.key, NULL);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);
}

static bool open_gate(struct wrap *wrap, GError **error) {
    struct engine *engine = &wrap->engine;
    const struct options *options = engine->options;
    g_autofree char *limit = name_limit(options);
    if (!den_open(&wrap->den, options->shims, limit, error) ||
        !engine_start(engine, wrap->base, options->http.headers, error)) {
        return false;
    }
    wrap->calls = calls_new(engine);
    const struct switchboard_hooks hooks = calls_hooks(wrap->calls);
    wrap->switchboard = switchboard_new(wrap->base, wrap->den.folder, &hooks, error);
    return wrap->switchboard != NULL;
}

static bool start_script(struct wrap *wrap) {
    const char *const *command = wrap->engine.options->input.command;
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "PATH", wrap->den.path, true);
    /* The command is looked up on our own PATH, yet it may be curl itself. */
    g_auto(GStrv) argv = g_strdupv((char **)command);
    g_autofree char *shim = g_build_filename(wrap->den.folder, *command, NULL);
    if (!strchr(*command, '/') && g_file_test(shim, G_FILE_TEST_IS_SYMLINK)) {
        g_free(argv[0]);
        argv[0] = g_steal_pointer(&shim);
    }
    g_autoptr(GError) error = NULL;
    if (!foreground_start(&wrap->script, wrap->base, (const char *const *)argv, environment,
                          &error)) {
        log_error(wrap->engine.console.log, "%s", error->message);
        return false;
    }
    return true;
}

static void serve_script(struct wrap *wrap) {
    den_let_go(&wrap->den);
    /* Each waiting call holds a descriptor. The script has started, and does not inherit this. */
    file_raise_limit(INT64_MAX);
    wrap->slack = event_new(wrap->base, wrap->den.slack, EV_READ, on_slack, wrap);
    event_add(wrap->slack, NULL);
    pump_stir(wrap->engine.pump);
    while (!wrap->is_over) {
        event_base_loop(wrap->base, EVLOOP_ONCE);
        if (!wrap->script_ended && !foreground_is_running(&wrap->script)) {
            wrap->script_ended = usec_now();
            pump_stir(wrap->engine.pump);
        }
    }
    event_free(wrap->slack);
    if (calls_count(wrap->calls).asked == 0) {
        log_notice(wrap->engine.console.log,
                   "the script made no gated call; a curl that is run by its full path, or under "
                   "another PATH, is not limited");
    }
}

static int run_script(struct wrap *wrap, GError **error) {
    static const int passed[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, 0};
    struct signals *signals =
        open_gate(wrap, error) ? signals_new(wrap->base, passed, on_signal, wrap, error) : NULL;
    if (!signals) {
        return EXIT_USAGE;
    }
    if (start_script(wrap)) {
        serve_script(wrap);
    }
    signals_free(signals);
    /* A script that ignored its failed calls has still left work undone. */
    return wrap->script.status == EXIT_DONE && wrap->engine.stopped ? wrap->engine.status
                                                                    : wrap->script.status;
}

int command_wrap(struct event_base *base, const struct options *options, GError **error) {
    if (!check_shims(options->shims, error)) {
        return EXIT_USAGE;
    }
    struct wrap wrap = {.base = base};
    engine_init(&wrap.engine, base, options,
                &(struct engine_owner){.advance = advance,
                                       .finished = on_finished,
                                       .start = on_start,
                                       .is_complete = is_complete,
                                       .data = &wrap});
    const int status = run_script(&wrap, error);
    g_clear_pointer(&wrap.switchboard, switchboard_free);
    g_clear_pointer(&wrap.calls, calls_free);
    den_close(&wrap.den);
    /* The script's own status 2 is no usage error of ours, and has its statistics. */
    const int closed = engine_close(&wrap.engine, *error                 ? EXIT_USAGE
                                                  : status == EXIT_USAGE ? EXIT_JOB_FAILED
                                                                         : status);
    return status == EXIT_DONE ? closed : status;
}
