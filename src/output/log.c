#include "output/log.h"

#include "base/redact.h"
#include "output/escape.h"
#include "output/sink.h"

#include <stdio.h>

struct log {
    struct sink *sink;
    enum log_level level;
};

struct log *log_new(struct streams *streams, enum log_level level) {
    struct log *log = g_new(struct log, 1);
    *log = (struct log){streams_stderr(streams), level};
    return log;
}

void log_free(struct log *log) {
    g_free(log);
}

bool log_shows(const struct log *log, enum log_level level) {
    return level <= log->level;
}

static GString *line_of(const char *redacted) {
    GString *line = g_string_new("ratelim: ");
    escape_controls(line, redacted);
    return g_string_append_c(line, '\n');
}

void log_redacted(struct log *log, const char *message) {
    g_autoptr(GString) line = line_of(message);
    sink_write_line(log->sink, line->str, line->len);
}

G_GNUC_PRINTF(3, 0)
static void say(struct log *log, enum log_level level, const char *format, va_list args) {
    if (log_shows(log, level)) {
        g_autofree char *message = g_strdup_vprintf(format, args);
        g_autofree char *redacted = redact_text(message);
        log_redacted(log, redacted);
    }
}

void log_error(struct log *log, const char *format, ...) {
    va_list args;
    va_start(args, format);
    say(log, LOG_LEVEL_ERROR, format, args);
    va_end(args);
}

void log_notice(struct log *log, const char *format, ...) {
    va_list args;
    va_start(args, format);
    say(log, LOG_LEVEL_NOTICE, format, args);
    va_end(args);
}

void log_verbose(struct log *log, const char *format, ...) {
    va_list args;
    va_start(args, format);
    say(log, LOG_LEVEL_VERBOSE, format, args);
    va_end(args);
}

void log_directly(const char *message) {
    g_autofree char *redacted = redact_text(message);
    g_autoptr(GString) line = line_of(redacted);
    fputs(line->str, stderr);
}
