/** --failed: the records of jobs that did not succeed, in files that read as their inputs did. */
#pragma once

#include "cli/options.h"
#include "job/job.h"
#include "output/log.h"

struct leftovers;

/** Checks that the file can be written, and leaves it as it is. NULL with ERROR_WRITE. */
struct leftovers *leftovers_new(const struct options *options, GError **error);

/** Drops what was not published. */
void leftovers_free(struct leftovers *leftovers);

/** A failure to write shows in leftovers_publish(). */
void leftovers_add(struct leftovers *leftovers, const struct job *job);

/** Put the file in place, even an empty one. Fails with ERROR_WRITE. */
bool leftovers_publish(struct leftovers *leftovers, struct log *log, GError **error);

/** How many of those added had a record that was not kept: too large, or with a NUL. */
int64_t leftovers_omitted(const struct leftovers *leftovers);
