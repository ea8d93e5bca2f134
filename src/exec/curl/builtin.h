/** The engine that does in this process, on kept connections, what a plain call of curl would do.
 */
#pragma once

#include "exec/engine.h"

struct builtins;

struct builtins *builtins_new(const struct engine_context *context);

/** Attempts still in flight are ended without a callback. */
void builtins_free(struct builtins *builtins);

/** `words` starts with "curl". Returns false, having done nothing, if the call is not plain. */
bool builtins_start(struct builtins *builtins, const struct attempt *attempt,
                    const char *const *words);

void builtins_abort(struct builtins *builtins);
