/** A job as bytes, to be read back by the same process. Fields at their default take no room. */
#pragma once

#include "job/job.h"

/** Append `job` to `out`. If its body is `common_body`, that is only noted. */
void job_pack(GString *out, const struct job *job, const GBytes *common_body);

/** A new job from what job_pack() wrote with the same `common_body`. */
struct job *job_pack_unpack(const char *bytes, GBytes *common_body);

/** About how many bytes the job's strings and body take, without packing it. */
size_t job_pack_weight(const struct job *job, const GBytes *common_body);
