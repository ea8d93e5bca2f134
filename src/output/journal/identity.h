/** What a journal knows a job by. Digests are stored, so what goes into one is part of its format.
 */
#pragma once

#include "job/job.h"

struct identity;

/** `method` is -X or NULL, and is borrowed; `headers` are the -H lines that all jobs share. */
struct identity *identity_new(const char *method, const char *const *headers);
void identity_free(struct identity *identity);

/**
 * Set the digest in the job's `history`, from its id and its request or command less credentials,
 * and `secrets` from those.
 */
void identity_assign(struct identity *identity, struct job *job);

/** 64 bits of its SHA-256. */
int64_t identity_of_text(const char *text);
