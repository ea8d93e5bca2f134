/** What --key, --per-host, --priority, --cost, --deadline and --save say about each job. */
#pragma once

#include "input/input.h"
#include "input/values.h"

struct terms;

/** Fails with ERROR_USAGE. */
struct terms *terms_new(const struct input_options *options, GError **error);
void terms_free(struct terms *terms);

/** Add the name of each placeholder, borrowed, to `names`. */
void terms_list_names(const struct terms *terms, GPtrArray *names);

bool terms_apply(const struct terms *terms, struct job *job, struct values *values, GError **error);
