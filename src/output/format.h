/** What results look like. Credentials in a job and in its error are redacted here. */
#pragma once

#include "job/outcome.h"
#include "output/printout.h"

/** The job's own output; or one line of JSON. These may take the outcome's captures. */
struct printout *format_plain(const struct result *result);
struct printout *format_json(const struct result *result);

/** Whether the reply is text that does not end its last line. */
bool format_lacks_newline(const struct outcome *reply);

/** One line that shows what a valid job would do. `method` is -X, or NULL. */
struct printout *format_preview(const struct job *job, const char *method, bool json);

/** "FILE:LINE: JOB: CAUSE", for a job that did not succeed. Free it with g_free. */
char *format_complaint(const struct result *result);
