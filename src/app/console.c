#include "app/console.h"

#include "output/watch/progress.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct console console_open(struct event_base *base, const struct options *options) {
    const enum log_level level = options->output.quiet     ? LOG_LEVEL_ERROR
                                 : options->output.verbose ? LOG_LEVEL_VERBOSE
                                                           : LOG_LEVEL_NOTICE;
    struct streams *streams = streams_new(base);
    return (struct console){streams, log_new(streams, level)};
}

void console_close(struct console *console, GError **error) {
    streams_close(console->streams, error && !*error ? error : NULL);
    log_free(console->log);
    streams_free(console->streams);
}

/* The other end may well print on this terminal, and knows nothing of the line. */
static bool is_piped_on(const struct options *options) {
    struct stat out;
    return !options->output.file && fstat(STDOUT_FILENO, &out) == 0 &&
           (S_ISFIFO(out.st_mode) || S_ISSOCK(out.st_mode));
}

static bool is_typed_in(const struct options *options) {
    const char *const *files = options->input.files;
    return (!files || !*files || g_strv_contains(files, "-")) && isatty(STDIN_FILENO);
}

bool console_shows_progress(const struct options *options) {
    if (options->watch.progress != OPTIONS_PROGRESS_AUTO) {
        return options->watch.progress == OPTIONS_PROGRESS_ALWAYS;
    }
    return options->command == COMMAND_RUN && !options->output.quiet && progress_has_terminal() &&
           !is_piped_on(options) && !is_typed_in(options);
}

bool console_flush_stdio(GError **error) {
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           error_set(error, errno == EPIPE ? ERROR_PIPE : ERROR_WRITE, "cannot write to stdout: %s",
                     g_strerror(errno));
}
