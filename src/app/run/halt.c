#include "app/run/halt.h"

/* A share of fewer results than this says little, so it is taken of this many. */
#define SMALLEST_SAMPLE 20

static double share_of(int64_t part, int64_t whole) {
    return (double)part / (double)MAX(whole, SMALLEST_SAMPLE);
}

bool halt_count(struct halt *halt, const struct options_halt *options, enum job_status status) {
    if (status == STATUS_INVALID) {
        halt->invalid++;
    } else if (status != STATUS_NOT_RUN) {
        halt->ended++;
        halt->failures += status != STATUS_OK;
    }
    /* Invalid jobs end as they are read, ahead of the rest, so their share is of all that were. */
    if (options->share > 0) {
        return status != STATUS_INVALID &&
               share_of(halt->failures, halt->ended) + share_of(halt->invalid, halt->read) >=
                   options->share;
    }
    return options->failures > 0 && halt->failures + halt->invalid >= options->failures;
}
