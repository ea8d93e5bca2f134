/** Reading a list from a temporary file, with its jobs written out as text to compare. */
#pragma once

#include "input/input.h"

/** A list of strings for `struct input_options`. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

struct input_case {
    const char *content;
    const char *expected; /**< A pattern, in which `*` stands for any text within a line. */
    struct input_options options;
};

/** A new file whose name ends in `suffix`. `length` may be -1. Remove it, and free the path. */
char *input_fixture_write(const char *suffix, const char *content, gssize length);

/**
 * One line for each job: its target and whatever is not the default, or "LINE! problem".
 * A list that cannot be read gives "error: message".
 */
char *input_fixture_read(const char *suffix, const char *content, gssize length,
                         struct input_options options);

/** Fail the test, and go on, unless `actual` matches `pattern`. */
void input_fixture_expect(const char *actual, const char *pattern);

void input_fixture_check(const char *suffix, const struct input_case *cases, size_t count);
