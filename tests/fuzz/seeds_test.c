/* Every fuzz target on each of its seeds, with no fuzzer. */
#include "fuzz.h"

static void test_seeds(const void *data) {
    const struct fuzz_target *target = data;
    g_autofree char *folder =
        g_build_filename(g_getenv("SOURCE_DIR"), "tests/fuzz/seeds", target->name, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(GDir) seeds = g_dir_open(folder, 0, &error);
    g_assert_no_error(error);
    for (const char *name; (name = g_dir_read_name(seeds));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *seed = NULL;
        size_t size = 0;
        g_test_message("%s", name);
        g_assert_true(g_file_get_contents(path, &seed, &size, NULL));
        fuzz_run(target, seed, size);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_assert_nonnull(g_getenv("SOURCE_DIR"));
    fuzz_prepare();
    for (const struct fuzz_target *target = fuzz_targets; target->name; target++) {
        g_autofree char *path = g_strconcat("/seeds/", target->name, NULL);
        g_test_add_data_func(path, target, test_seeds);
    }
    return g_test_run();
}
