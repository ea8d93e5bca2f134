/** The parts that make requests and run commands, set up as the options say. */
#pragma once

#include "cli/options.h"
#include "exec/quota_source.h"

/** `headers` are the -H lines that every request gets; they and `options` must outlive it. */
struct exec *attempts_new_exec(struct event_base *base, const struct options *options,
                               const char *const *headers, int64_t jobs, GError **error);

/** Leaves `*source` NULL if the options name none. */
bool attempts_new_source(struct quota_source **source, struct exec *exec,
                         const struct options *options, GError **error);

/** As much of -j as the limit on descriptors allows, once that has been raised if need be. */
int64_t attempts_fit_jobs(int64_t wanted);
