/** The gate's end of its connections with shims. */
#pragma once

#include "base/error.h"
#include "exec/curl/protocol.h"

#include <event2/event.h>

struct switchboard;
struct caller;

/** The fields of MESSAGE_ASK, borrowed. */
struct question {
    const char *line;
    const char *lineage; /**< It ends with the asking shim. */
    const char *program;
    const char *method;
    const char *url;
};

struct switchboard_hooks {
    /** Returns what `told` is to get for this caller; with NULL, it is not heard again. */
    void *(*asked)(void *data, struct caller *caller, const struct question *question);
    /** Each further message. The last is MESSAGE_NONE, after which the caller is freed. */
    void (*told)(void *subject, struct caller *caller, const struct message *message);
    void *data;
};

/** Listens in `folder`, which must be private. */
struct switchboard *switchboard_new(struct event_base *base, const char *folder,
                                    const struct switchboard_hooks *hooks, GError **error);

/** Hangs up on all callers, with a MESSAGE_NONE for each. */
void switchboard_free(struct switchboard *switchboard);

/** `text` may be NULL. */
void caller_answer(const struct caller *caller, enum message_kind kind, const char *text);
