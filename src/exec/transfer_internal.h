/** What transfer.c records of an exchange, and transfer_judge.c draws its verdict from. */
#pragma once

#include "exec/engine.h"
#include "exec/limit_headers.h"
#include "exec/multi.h"
#include "exec/request.h"

/* Why we, and not libcurl, ended a transfer. */
enum cut {
    CUT_NONE,
    CUT_TIMEOUT,
    CUT_SILENCE,
    CUT_ABORTED,
    CUT_RESEND,
    CUT_TOO_LARGE,
    CUT_WRITE_FAILED,
};

/* What is known of one attempt. Times are 0 until they have come. */
struct progress {
    usec written;
    usec first_byte;
    usec last_heard;
    curl_off_t uploaded; /* When we last looked for signs of life. */
    bool new_connection;
    bool arrival_told;
    bool answer_told;
    bool has_news;
    enum cut cut;
    GError *error;
    struct outcome outcome; /* `http_status` is set once the reply's headers are all in. */
};

struct transfers {
    const struct engine_context *context;
    struct multi *multi;
    int64_t max_size;
    usec silence_limit;
    GQueue running;
    GQueue spare;
    struct transfer *sending; /* The latest to begin its request in this turn of libcurl's. */
    /* Our caller may start transfers, which libcurl forbids in its callbacks, so news waits. */
    GQueue news;
};

/* It serves one attempt after another. */
struct transfer {
    GList link; /* In `running` or `spare`. */
    GList news_link;
    struct transfers *transfers;
    struct request request;
    struct limit_headers *headers;
    struct event *timer;
    struct event *dating_timer;
    struct attempt attempt;
    bool repeatable;
    struct progress progress;
    struct announcement announcement;
    char curl_message[CURL_ERROR_SIZE];
};

/** Complete the outcome of a transfer that has ended. Returns the job's next hop, or NULL. */
struct hop *transfer_judge(struct transfer *transfer, CURLcode result);
