/** The shim's end of a connection with the gate. Without the gate's word, the process exits. */
#pragma once

#include "exec/curl/protocol.h"

/** Who the shim stands in for. */
struct stand_in {
    const char *folder; /**< Of the link that it was run by. */
    const char *name;
    const char *real; /**< The path of the real program. */
    const char *const *argv;
};

/** Returns the connection, on which permit_await() comes next. */
int permit_ask(const struct stand_in *self, const char *method, const char *url);

/** Wait until the request may be made. */
void permit_await(const struct stand_in *self, int gate);

/** FLOW, REPEAT or QUIT. If the gate has gone, what was fetched is let through. */
enum message_kind permit_judge(int gate, const char *body, size_t size);

/** Closes the connection. */
void permit_end(int gate, int wait_status);

/** Run `argv` once, on our own stdio, at the cost of one request. */
int permit_run(const struct stand_in *self, const char *const *argv, const char *url);
