/** Appending members to a JSON object that `out` has open, faster than building a tree would. */
#pragma once

#include "job/job.h"

/** The name and its colon, after a comma if need be. `name` needs no escapes. */
void member_name(GString *out, const char *name);

/** A negative count is written as 0. */
void member_count(GString *out, const char *name, int64_t count);
void member_string(GString *out, const char *name, const char *text);
void member_strings(GString *out, const char *name, char *const *texts);

/** Nothing if `json` is NULL. */
void member_verbatim(GString *out, const char *name, const char *json);

/** The job's `cmd` or `url`, with credentials redacted. */
void member_target(GString *out, const struct job *job);
