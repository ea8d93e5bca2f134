/** curl's --retry, carried out by the shim so that each try waits for the gate. */
#pragma once

#include "base/usec.h"
#include "exec/curl/call.h"

struct retries {
    int64_t left;
    usec delay;
    bool doubles;
    usec until; /**< By --retry-max-time. */
    bool after_any_error;
    bool after_refused_connection;
    bool is_silent;
};

/** None are left if the options are not plain numbers, which leaves them to curl. */
struct retries retries_of(const struct curl_group *group);

/** Whether a reply with this status, or with 0 the lack of one, could lead to another try. */
bool retries_may_follow(const struct retries *retries, int http_status);

/** Whether another try follows one that ended so. */
bool retries_follow(const struct retries *retries, int http_status, int wait_status);

/** Use one up, and sleep until it is due: after `asked_for`, unless that is 0. */
void retries_pause(struct retries *retries, usec asked_for);
