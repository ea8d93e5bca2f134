/**
 * Working out when a request reached the server. Whatever an answer took beyond the quickest one
 * seen may have been spent on the way there, so the request is dated that much later.
 */
#pragma once

#include "base/usec.h"

/** Made by dating_new(); it remembers the quickest replies of each origin and the quickest runs. */
struct dating;

/** An answer that takes longer than `cap` counts as having come then. */
struct dating *dating_new(usec cap);
void dating_free(struct dating *dating);

/** Learn from a request that was sent, and had the first byte of its reply, at these times. */
void dating_note_reply(struct dating *dating, const char *origin, usec sent, usec answered);

void dating_note_run(struct dating *dating, usec started, usec ended);

/** For a request on a new connection. `until` is its reply's first byte or, with none yet, now. */
usec dating_of_request(const struct dating *dating, const char *origin, usec written, usec until);

/** The same for a real curl, which is seen to start but not to connect or to write. */
usec dating_of_call(const struct dating *dating, const char *origin, usec started, usec until);

/** For a command. `until` is its end or, while it runs, now. */
usec dating_of_command(const struct dating *dating, usec started, usec until);
