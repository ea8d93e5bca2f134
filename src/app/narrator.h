/** Tells people what a run is doing, as far as that is worth a line on stderr. */
#pragma once

#include "app/dispatch/dispatcher.h"
#include "cli/options.h"
#include "output/log.h"

struct narrator;

/** `options` and `log` are borrowed. `jobs` is -j as it is in force. */
struct narrator *narrator_new(const struct options *options, int64_t jobs, struct log *log);
void narrator_free(struct narrator *narrator);

void narrator_tell(struct narrator *narrator, const struct happening *happening);

/** Say why the run stops for it. Returns the option that set the bound, without its dashes. */
const char *narrator_tell_impasse(const struct narrator *narrator, struct impasse impasse);
