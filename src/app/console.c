#include "app/console.h"

#include <errno.h>
#include <stdio.h>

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

bool console_flush_stdio(GError **error) {
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           error_set(error, errno == EPIPE ? ERROR_PIPE : ERROR_WRITE, "cannot write to stdout: %s",
                     g_strerror(errno));
}
