/** The shim's end of its connections with gates. Without their word, the process exits. */
#pragma once

#include "exec/curl/protocol.h"

/** Who the shim stands in for. */
struct stand_in {
    const char *folder; /**< Of the link that it was run by. */
    /** The folder of each gate that must agree, in the order of asking. Wraps may be nested. */
    const char *const *gates;
    const char *name;
    const char *real; /**< The path of the real program. */
    const char *const *argv;
};

/** Leave to make one request, with its repeats, redirects and rounds. */
struct permit;

/** The arguments are borrowed for its life. */
struct permit *permit_new(const struct stand_in *self, const char *method, const char *url);

/** Wait until the request may be made, or made again. */
void permit_await(struct permit *permit);

/** Wait until a redirect to `location`, which may be relative, may be followed. */
void permit_await_redirect(struct permit *permit, const char *location);

/** Wait until curl may ask at the same URL again, as to answer a challenge. */
void permit_await_round(struct permit *permit);

/** Send a message that has no answer. */
void permit_tell(const struct permit *permit, enum message_kind kind, const char *text,
                 size_t size);

/** FLOW, REPEAT or QUIT, as the first gate says; FLOW if it has gone. */
enum message_kind permit_judge(struct permit *permit, const char *body, size_t size);

/** The last attempt has ended. Until the permit is freed, the gates stay open for a further one. */
void permit_end(const struct permit *permit, int wait_status);
void permit_free(struct permit *permit);

/** Run `argv` once, on our own stdio, at the cost of one request. */
int permit_run(const struct stand_in *self, const char *const *argv, const char *url);
