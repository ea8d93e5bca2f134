/**
 * Follows one attempt by curl, real or built in, and reports it through the attempt's callbacks.
 * Only a refusal leads to a repeat; anything else is judged by curl's exit status.
 */
#pragma once

#include "exec/engine.h"

struct witness;

/** It serves one attempt after another. */
struct witness *witness_new(const struct engine_context *context);
void witness_free(struct witness *witness);

void witness_begin(struct witness *witness, const struct attempt *attempt);

/** How far a request is known to have got. */
enum sending {
    SENDING_BEGUN,   /**< A real curl has set about it. */
    SENDING_WRITTEN, /**< To a new connection. */
    SENDING_DONE,    /**< It is as good as there. */
};

/** Only the first call of an attempt counts. */
void witness_sent(struct witness *witness, enum sending sending);

/** Whole header lines, of any number of replies. Calls nothing back, so libcurl may call it. */
void witness_headers(struct witness *witness, const char *text, size_t size);

/** The status of the latest reply, or 0. */
int witness_status(const struct witness *witness);

/** Whether a redirect, such as the 303 after a POST, shows that the first request was acted on. */
bool witness_was_carried_out(const struct witness *witness);

/** Whether the latest reply, whose body starts so, asks for the request to be made again. */
bool witness_judge(struct witness *witness, const char *method, const char *body, size_t size);

/** End the attempt as the refusal that witness_judge() found. */
void witness_refused(struct witness *witness);

/** End the attempt as `ending` says, which is taken, with what is known of the reply added. */
void witness_end(struct witness *witness, struct ending *ending);

/** Fill in and judge the outcome of a curl that ended with this status from waitpid(). */
void witness_exited(const struct witness *witness, struct outcome *outcome, int wait_status);
