/** One simulated run of a list: the product's dispatcher, gate and store, with made-up attempts. */
#pragma once

#include "app/dispatch/dispatcher.h"
#include "checker.h"
#include "remote.h"

struct client {
    struct process process;
    const struct scenario *scenario;
    struct checker *checker;
    struct remote *remote;
    uint64_t number;

    struct gate *gate;
    struct dispatcher *dispatcher;
    usec wakes_at; /**< The earliest turn that is on the agenda, in true time. */
    bool stopped;
    bool closing;
    int *results; /**< How many each job has had. */
    int64_t attempts;
};

/** `client` stays in place until client_clear(). */
void client_init(struct client *client, uint64_t number, const struct scenario *scenario,
                 struct checker *checker, struct remote *remote);
/** Start to run a `struct client`. */
void client_boot(void *data);
/** Stop one, as a signal does. */
void client_stop(void *data);

void client_clear(struct client *client);

/** Whether every job has had exactly one result. */
bool client_is_done(const struct client *client);
