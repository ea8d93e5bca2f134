/** Failed jobs, grouped by cause, in bounded memory. */
#pragma once

#include <glib.h>
#include <jansson.h>

/** Further causes are counted together. */
#define CAUSES_MAX 50
#define CAUSE_EXAMPLES 3

/** All text is valid UTF-8 of bounded length. */
struct cause {
    char *kind; /**< The error's class, or the job's status. */
    char *name;
    int64_t jobs;
    struct example {
        char *job;
        char *message;
    } examples[CAUSE_EXAMPLES]; /**< Of the first jobs. */
};

/** An array of struct cause, which it owns, with the commonest first. */
GPtrArray *causes_new(void);

/** Count a request:failed or request:expired event. */
void causes_add(GPtrArray *causes, const json_t *event);
