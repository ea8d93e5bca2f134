/** Keeps every arrival, overall and by host, and reports on them afterwards. It is never freed. */
#pragma once

#include "request.h"

struct referee;

struct referee *referee_new(void);

/** Note a request, and how many were in flight with it, itself included. */
void referee_record(struct referee *referee, const struct request *request, bool refused,
                    int in_flight);

/**
 * A new JSON object. `requests`, `refused`, `fullest` (in any span of `window`), `first_ms` and
 * `last_ms` are given for the whole, and under `hosts` for each host. `in_flight`
 * is the most at once.
 */
json_t *referee_report(const struct referee *referee, usec window);
