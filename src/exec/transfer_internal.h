/** What transfer.c records of an exchange, and transfer_judge.c draws its verdict from. */
#pragma once

#include "exec/engine.h"
#include "exec/exchange.h"
#include "exec/limit_headers.h"
#include "exec/request.h"

/* What is known of one attempt, beside the state of its exchange. */
struct progress {
    usec last_heard;
    curl_off_t uploaded; /* When we last looked for signs of life. */
    bool has_reply;
    bool arrival_told;
    bool answer_told;
    bool has_news;
    GError *error;
    struct outcome outcome; /* `http_status` is set once the reply's headers are all in. */
};

struct transfers {
    const struct engine_context *context;
    struct exchanges *exchanges;
    int64_t max_size;
    usec silence_limit;
    GQueue spare;
    /* Our caller may start transfers, which libcurl forbids in its callbacks, so news waits. */
    GQueue news;
};

/* It serves one attempt after another. */
struct transfer {
    GList spare_link;
    GList news_link;
    struct transfers *transfers;
    struct exchange exchange;
    struct request request;
    struct limit_headers *headers;
    struct event *silence_timer;
    struct event *dating_timer;
    struct attempt attempt;
    bool repeatable;
    struct progress progress;
    struct announcement announcement;
};

/** Complete the outcome of a transfer that has ended. Returns the job's next hop, or NULL. */
struct hop *transfer_judge(struct transfer *transfer, CURLcode result);
