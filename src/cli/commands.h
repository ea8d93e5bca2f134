/** Every command: its name, its arguments and which options it takes. */
#pragma once

#include "cli/options.h"

/** Something that commands do. A command takes the options that are for something it does. */
enum purpose {
    FOR_ANY = 1 << 0,      /**< Every command does this. */
    FOR_STATE = 1 << 1,    /**< Finding the shared state. */
    FOR_RATES = 1 << 2,    /**< Declaring limits. */
    FOR_SPENDING = 1 << 3, /**< Taking quota. */
    FOR_WAITING = 1 << 4,  /**< Waiting for quota. */
    FOR_SLOTS = 1 << 5,    /**< Counting what is in flight. */
    FOR_POLLING = 1 << 6,  /**< Asking a service for its quota. */
    FOR_HTTP = 1 << 7,     /**< Making requests. */
    FOR_JSON = 1 << 8,     /**< Printing either text or JSON. */
    FOR_LIST = 1 << 9,     /**< Running a list. Without this, no value is a template. */
    FOR_MANY = 1 << 10,    /**< Seeing many jobs through: a list, or the calls of a script. */
    FOR_OUTAGES = 1 << 11, /**< Outlasting a store that is down. */
    FOR_WRAP = 1 << 12,
    FOR_SERVE = 1 << 13,
};

/** Whether `-- COMMAND` may follow the options. */
enum child {
    CHILD_NEVER,
    CHILD_OPTIONAL,
    CHILD_REQUIRED,
};

struct command_spec {
    const char *name; /**< NULL for the list run, which has none. */
    const char *usage;
    const char *summary;
    const char *example;
    unsigned purposes; /**< Of enum purpose. */
    bool takes_files;
    enum child child;
    bool needs_store; /**< It is pointless without --id or --redis. */
};

extern const struct command_spec commands[COMMAND_COUNT];

/** The command called `name`, or COMMAND_RUN if there is none. */
enum command commands_find(const char *name);

/** The name that `typed` is or was probably meant to be, or NULL. */
const char *commands_suggest(const char *typed);
