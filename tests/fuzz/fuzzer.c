/* What libFuzzer calls. FUZZ_TARGET names the target. */
#include "fuzz.h"

#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerInitialize(const int *argc, char **const *argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct fuzz_target *target = fuzz_targets;

int LLVMFuzzerInitialize(const int *argc G_GNUC_UNUSED, char **const *argv G_GNUC_UNUSED) {
    while (target->name && g_strcmp0(target->name, g_getenv("FUZZ_TARGET")) != 0) {
        target++;
    }
    if (!target->name) {
        g_printerr("fuzzer: FUZZ_TARGET names no target\n");
        exit(EXIT_FAILURE);
    }
    fuzz_prepare();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_run(target, data, size);
    return 0;
}
