/** The streams and the log of a command, which every command sets up and ends the same way. */
#pragma once

#include "cli/options.h"
#include "output/log.h"

struct console {
    struct streams *streams;
    struct log *log;
};

struct console console_open(struct event_base *base, const struct options *options);

/** Write what is left. `*error` gets a failure to, unless it is set already. */
void console_close(struct console *console, GError **error);

/** Whether --progress is on, as asked for or by what the streams are. */
bool console_shows_progress(const struct options *options);

/** For what was printed with stdio, before the console closes stdout. */
bool console_flush_stdio(GError **error);
