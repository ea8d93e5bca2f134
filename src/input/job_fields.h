/** The fields by which a JSON object or a table's row describes a job. */
#pragma once

#include "input/record.h"
#include "job/job.h"

/** The name of each field, from 0; NULL after the last. */
const char *job_fields_name(size_t index);

/** Copy the record's `id`, if it has one. */
void job_fields_read_id(struct job *job, const struct record *record, GString *scratch);

/**
 * Read `meta`, and what to run: `cmd`, or `url` with its method, headers and body. If there is a
 * body, `json_body` says whether it is JSON rather than a string.
 */
bool job_fields_read_target(struct job *job, const struct record *record, GString *scratch,
                            bool *json_body, GError **error);

/** Read when and how often to run it. Durations count from the job's `read_at`. */
bool job_fields_read_terms(struct job *job, const struct record *record, GString *scratch,
                           GError **error);

/** Parse a priority: any finite number. */
bool job_fields_parse_priority(double *out, const char *text, GError **error);
