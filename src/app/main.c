/**
 * ratelim runs lists of commands or URLs as fast as a rate limit allows, and never faster.
 * One thread runs one libevent loop, and data flows one way:
 *
 *     input -> sched <-> store -> exec -> output
 *
 *   base    time, errors, small containers     input   bytes to jobs; the backlog on disk
 *   job     a job, its outcome, templates      exec    one attempt, and what its reply says
 *   limit   the arithmetic of every limit      output  results, messages, statistics
 *   store   making that arithmetic atomic      cli     the option table and all that it feeds
 *   sched   which job goes next                app     the wiring, and a file for each command
 */
#include "app/commands.h"
#include "app/console.h"
#include "base/file.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static command_fn *const handlers[COMMAND_COUNT] = {
    [COMMAND_RUN] = command_run,       [COMMAND_WAIT] = command_wait,
    [COMMAND_TRY] = command_try,       [COMMAND_EXEC] = command_exec,
    [COMMAND_STATUS] = command_status, [COMMAND_RESET] = command_reset,
    [COMMAND_WRAP] = command_wrap,     [COMMAND_SERVE] = command_serve,
    [COMMAND_REPORT] = command_report,
};

static int run_command(const struct options *options, GError **error) {
    if (options->answer) {
        fputs(options->answer, stdout);
        return EXIT_DONE;
    }
    struct event_config *config = event_config_new();
    event_config_set_flag(config, EVENT_BASE_FLAG_PRECISE_TIMER | EVENT_BASE_FLAG_NO_CACHE_TIME |
                                      EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_IGNORE_ENV);
    struct event_base *base = event_base_new_with_config(config);
    event_config_free(config);
    if (!base) {
        error_set(error, ERROR_USAGE, "cannot start the event loop: %s", g_strerror(errno));
        return EXIT_USAGE;
    }
    const int status = handlers[options->command](base, options, error);
    event_base_free(base);
    return status;
}

int main(int argc G_GNUC_UNUSED, char **argv) {
    file_plug_closed_streams();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    g_autoptr(GError) error = NULL;
    struct options *options = options_parse(argv + 1, environ, &error);
    const int status = options ? run_command(options, &error) : EXIT_USAGE;
    if (options) {
        options_free(options);
    }
    if (!error) {
        console_flush_stdio(&error);
    }
    if (error && error->code != ERROR_PIPE) {
        log_directly(error->message);
    }
    return error ? exit_status_of(error) : status;
}
