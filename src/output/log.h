/**
 * Messages for people, on stderr. Each is one line that starts "ratelim: ", with credentials
 * redacted and control characters, newlines included, written as escapes. None blocks.
 */
#pragma once

#include "output/streams.h"

enum log_level {
    LOG_LEVEL_ERROR, /**< -q */
    LOG_LEVEL_NOTICE,
    LOG_LEVEL_VERBOSE, /**< -v */
};

struct log;

struct log *log_new(struct streams *streams, enum log_level level);
void log_free(struct log *log);

void log_error(struct log *log, const char *format, ...) G_GNUC_PRINTF(2, 3);
void log_notice(struct log *log, const char *format, ...) G_GNUC_PRINTF(2, 3);
void log_verbose(struct log *log, const char *format, ...) G_GNUC_PRINTF(2, 3);

/** An error whose pieces were redacted one by one, so that no secret hides what follows it. */
void log_redacted(struct log *log, const char *message);

/** Whether messages of this level are shown, to save preparing one that is not. */
bool log_shows(const struct log *log, enum log_level level);

/** An error from before the streams exist or after they are closed. This one may block. */
void log_directly(const char *message);
