/**
 * Fuzz targets: each hands bytes to some parsers, and aborts if a property of theirs is broken.
 *
 *   targets/NAME.c   one target; a new one also needs a row in fuzz.c and files.am
 *   seeds/NAME/      inputs to start from, and those that once showed a fault
 *   fuzzer.c, run    the targets under libFuzzer, for `./dev fuzz`
 *   seeds_test.c     the targets on their seeds alone, for `./dev check`
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/** `data` has a NUL after its `size` bytes, and may hold others. */
typedef void fuzz_function(const char *data, size_t size);

fuzz_function fuzz_curl, fuzz_curl_line, fuzz_events, fuzz_input, fuzz_options, fuzz_output,
    fuzz_pages, fuzz_reply, fuzz_shell, fuzz_state, fuzz_template, fuzz_values;

struct fuzz_target {
    const char *name; /**< NULL ends the table. */
    fuzz_function *function;
};

extern const struct fuzz_target fuzz_targets[];

/** Move to a new folder, which is also the home and is removed at exit. Make warnings fatal. */
void fuzz_prepare(void);

/** Run a target on a terminated copy of the bytes. */
void fuzz_run(const struct fuzz_target *target, const void *data, size_t size);

/** Cut the first line off the input, and return it without its end. Free it with g_free. */
char *fuzz_take_line(const char **data, size_t *size);

/** The lines up to an empty one, which is cut off too. Free them with g_strfreev. */
char **fuzz_take_words(const char **data, size_t *size);

/** A copy with nothing after it, so that ASan sees a read past the end. Free it with g_free. */
char *fuzz_unterminated(const char *data, size_t size);

void fuzz_write_file(const char *path, const char *data, size_t size);

/** Whether the text is UTF-8 and exactly one JSON value. */
bool fuzz_is_json(const char *text, size_t size);

/** A call must give a reason when it fails, and only then. Clears `*error`; returns `succeeded`. */
bool fuzz_outcome(bool succeeded, GError **error);
