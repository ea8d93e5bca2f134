/** A call of curl as a series of requests, each made by a curl of its own so that it can wait. */
#pragma once

#include "exec/curl/call.h"
#include "exec/curl/shim/permit.h"

/** Returns the status that curl would have ended with, as from waitpid(). */
int series_run(const struct stand_in *self, struct curl_call *call);
