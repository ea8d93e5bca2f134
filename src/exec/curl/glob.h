/** curl's URL globs: {a,b}, [1-100], [001-100:5] and [a-z]. Nothing is expanded ahead of need. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct curl_glob;

/** NULL if the pattern is malformed. With `literal`, as under -g, it stands for itself. */
struct curl_glob *curl_glob_new(const char *pattern, bool literal);
void curl_glob_free(struct curl_glob *glob);

uint64_t curl_glob_count(const struct curl_glob *glob);

/** The expansion at `index`, from 0, in curl's order. Free it with g_free. */
char *curl_glob_expand(const struct curl_glob *glob, uint64_t index);

/** `name` with each #N replaced by what the Nth set or range is there. Free it with g_free. */
char *curl_glob_fill(const struct curl_glob *glob, uint64_t index, const char *name);
