/** Input that can be read only once, such as stdin or <(...), kept for every attempt. */
#pragma once

#include "exec/curl/call.h"

/** A private, nameless file that children inherit, and its path for them. */
int replay_scratch(void);
char *replay_path(int fd);

/** Write all of it, waiting as need be. False, with errno, if it cannot be written. */
bool replay_write(int fd, const char *bytes, size_t size);

/** Add to a scratch file, or exit. */
void replay_spool(int spool, const char *bytes, size_t size);

/** A curl_file_reader, which leaves the file there for curl to read too; so not a named pipe. */
char *replay_read_config(const char *path);

/**
 * Keep all that the call's options will read. An upload from stdin is left to a feeder. A named
 * pipe gives way to a copy under another name, which sets the call's `is_altered`. Returns false
 * if such a pipe is left for curl to read, so that curl can be run only once.
 */
bool replay_keep(struct curl_call *call);

/** Go back to the start of stdin, if it was kept. */
void replay_rewind(void);
