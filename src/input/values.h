/** What placeholders stand for: the fields of a record, and failing those the built-in names. */
#pragma once

#include "input/record.h"
#include "job/job.h"

struct values {
    const struct record *record;
    int64_t number;        /**< Of the record in the whole input, from 1. */
    const struct job *job; /**< As far as it has been made. */
    GString *scratch;
    bool in_body; /**< There, with a record, {name} is only ever a field. */
};

/** Its `data` is a `struct values`. */
template_lookup values_lookup;

/** The host of the job's URL, or else of one in its record or command; NULL if there is none. */
char *values_host(const struct values *values);

/** File a placeholder's name, borrowed, under what it needs from records. */
void values_add_need(struct record_needs *needs, char *name);
