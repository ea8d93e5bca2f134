/** What kind of list an input is, when --input-format does not say. */
#pragma once

#include "input/input.h"
#include "input/reader.h"

/** By the file's extension; INPUT_AUTO if that does not tell. */
enum input_format detect_by_name(const char *path);

/**
 * By the first lines at hand, which are left unread. It waits only if there is none at all.
 * `is_data` says that there is --url or a command. READ_END if the input is empty.
 */
enum read_status detect_by_content(enum input_format *out, struct reader *reader, bool is_data,
                                   GError **error);

/** Refuse a JSON array or pretty-printed text, of which a stray line might pass for a record. */
enum read_status detect_check_jsonl(struct reader *reader, GError **error);
