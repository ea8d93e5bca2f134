/** Piecing quotas together from the headers of one reply, which come in any order. */
#pragma once

#include "exec/dialect.h"
#include "limit/announcement.h"

struct header_quotas;

/** `now` is Unix time on the service's clock. */
struct header_quotas *header_quotas_new(usec now);
void header_quotas_free(struct header_quotas *quotas);

/** Take in a header that has a family. */
void header_quotas_add(struct header_quotas *quotas, const struct dialect_header *header,
                       const char *value);

/** Add the quotas to `out`. If there are too many, those with the least left are kept. */
void header_quotas_finish(struct header_quotas *quotas, struct announcement *out);

/** Copy a name that a service chose, cut to fit and made safe to print. */
void header_quotas_copy_name(char out[ANNOUNCEMENT_NAME_SIZE], const char *name);
