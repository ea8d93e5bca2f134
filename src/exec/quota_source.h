/** Asking --quota-url or --quota-cmd how much quota is left. The caller decides when. */
#pragma once

#include "exec/exec.h"
#include "exec/quota_json.h"

/** Pointers are borrowed for the life of the source. */
struct quota_source_options {
    const char *url; /**< Exactly one of these two. */
    const char *command;
    struct quota_json_options json;
    usec timeout; /**< For a whole poll, redirects included; 0 for 15 seconds. */
};

/** All of it is borrowed. */
struct quota_answer {
    const struct announcement *announcement; /**< One quota, with `remaining`; NULL on failure. */
    const char *problem; /**< On failure: the option and the cause, not yet redacted. */
    bool lasting;        /**< On failure: asking again is unlikely to help, as after a 404. */
    usec retry_after;    /**< On failure: the wait that was asked for, or ANNOUNCED_NOTHING. */
};

typedef void quota_source_callback(void *data, const struct quota_answer *answer);

struct quota_source;

/** Fails with ERROR_USAGE, naming the option. */
struct quota_source *quota_source_new(struct exec *exec, const struct quota_source_options *options,
                                      GError **error);

/** While a poll is in flight, free the source's `exec` first. */
void quota_source_free(struct quota_source *source);

/** Ask once, following redirects. One poll at a time; it calls back exactly once, from the loop. */
void quota_source_poll(struct quota_source *source, quota_source_callback *callback, void *data);
