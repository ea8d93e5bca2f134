#include "fuzz.h"

#include "output/scanner.h"

#include <glib/gstdio.h>
#include <stdlib.h>
#include <string.h>

const struct fuzz_target fuzz_targets[] = {
    {"curl", fuzz_curl},   {"curl_line", fuzz_curl_line}, {"events", fuzz_events},
    {"input", fuzz_input}, {"options", fuzz_options},     {"output", fuzz_output},
    {"pages", fuzz_pages}, {"reply", fuzz_reply},         {"shell", fuzz_shell},
    {"state", fuzz_state}, {"template", fuzz_template},   {"values", fuzz_values},
    {NULL, NULL},
};

static char *folder;

static void remove_folder(void) {
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_unlink(path);
    }
    g_rmdir(folder);
}

void fuzz_prepare(void) {
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    folder = g_dir_make_tmp("ratelim-fuzz-XXXXXX", NULL);
    g_assert_nonnull(folder);
    g_assert_no_errno(g_chdir(folder));
    g_setenv("HOME", folder, true);
    g_assert_no_errno(atexit(remove_folder));
}

void fuzz_run(const struct fuzz_target *target, const void *data, size_t size) {
    g_autofree char *copy = g_malloc0(size + 1);
    memcpy(copy, data, size);
    target->function(copy, size);
}

char *fuzz_take_line(const char **data, size_t *size) {
    const char *end = memchr(*data, '\n', *size);
    const size_t length = end ? (size_t)(end - *data) : *size;
    char *line = g_strndup(*data, length);
    *data += length + (end != NULL);
    *size -= length + (end != NULL);
    return line;
}

char **fuzz_take_words(const char **data, size_t *size) {
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (;;) {
        g_autofree char *word = fuzz_take_line(data, size);
        if (!*word) {
            return g_strv_builder_end(words);
        }
        g_strv_builder_add(words, word);
    }
}

char *fuzz_unterminated(const char *data, size_t size) {
    return memcpy(g_malloc(MAX(size, 1)), data, size);
}

void fuzz_write_file(const char *path, const char *data, size_t size) {
    /* Some file systems flush a file that is truncated and written again. */
    g_unlink(path);
    g_assert_true(
        g_file_set_contents_full(path, data, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

bool fuzz_is_json(const char *text, size_t size) {
    struct scanner scanner = {0};
    return g_utf8_validate_len(text, size, NULL) && scanner_feed(&scanner, text, size, NULL) &&
           scanner_complete(&scanner);
}

bool fuzz_outcome(bool succeeded, GError **error) {
    g_assert_true(succeeded == (*error == NULL));
    g_clear_error(error);
    return succeeded;
}
