/** From a record and the options to a job. */
#pragma once

#include "input/request_parts.h"

struct maker;

/** Compile all the templates. `options` must outlive the maker. Fails with ERROR_USAGE. */
struct maker *maker_new(const struct input_options *options, GError **error);
void maker_free(struct maker *maker);

/** What a table must offer. It lasts as long as the maker. */
const struct record_needs *maker_needs(const struct maker *maker);
const struct request_parts *maker_request_parts(const struct maker *maker);

/** The origin of every job, if --url spells it out; otherwise NULL. */
const char *maker_fixed_origin(const struct maker *maker);

/** Check, once for a list, that records of this kind can fill the templates. */
bool maker_accepts(const struct maker *maker, enum record_kind kind, GError **error);

/** A new job, perhaps invalid, lacking only its `seq` and `source`. `number` is for `{#}`. */
struct job *maker_make(struct maker *maker, const struct record *record, int64_t number);
