/** Asks the quota source when the gate says so, with a bounded number of tries. */
#pragma once

#include "exec/quota_source.h"
#include "output/log.h"
#include "store/gate.h"

struct poller_options {
    struct quota_source *source;
    struct gate *gate;
    struct log *log;
    usec interval;
    void (*stirred)(void *data); /**< The gate has news. */
    void *data;
};

struct poller;

/** Everything in `options` is borrowed. While a poll is in flight, free the source's exec first. */
struct poller *poller_new(struct event_base *base, const struct poller_options *options);
void poller_free(struct poller *poller);

void poller_poll(struct poller *poller, enum poll_need need);
