#include "app/halt.h"

/* A share of fewer results than this says little, so it is taken of this many. */
#define SMALLEST_SAMPLE 20

bool halt_count(struct halt *halt, const struct options_halt *options, enum job_status status) {
    if (status == STATUS_NOT_RUN) {
        return false;
    }
    halt->ended++;
    if (status == STATUS_OK) {
        return false;
    }
    halt->failures++;
    if (options->share > 0) {
        return (double)halt->failures >= options->share * (double)MAX(halt->ended, SMALLEST_SAMPLE);
    }
    return options->failures > 0 && halt->failures >= options->failures;
}
