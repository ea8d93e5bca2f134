/** --settle: what a job really cost, by its reply. */
#pragma once

#include "base/cost.h"
#include "job/capture.h"

/**
 * Replace the amounts in `cost` by those in `output`, a reply's body or a command's stdout.
 * In a stream, each comes from the last chunk that has it.
 * Where one cannot be read the estimate stays, and the call fails, naming the first such path.
 */
bool settle_read(struct cost *cost, const struct settlement *rules, size_t count,
                 const struct capture *output, GError **error);
