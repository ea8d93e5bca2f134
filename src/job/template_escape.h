/** How a value is written in each place that a template can stand for. */
#pragma once

#include "job/template.h"

/** Append `value` to `out`. Returns NULL, or why it cannot be done, as in "holds a NUL byte". */
typedef const char *template_escape(GString *out, const struct template_value *value);

template_escape template_escape_nothing;
template_escape template_escape_header;
template_escape template_escape_percent;

/** Slashes and control characters become %2F and the like. */
template_escape template_escape_file_name;

/** Quoted for a shell, unless it has no need of that. */
template_escape template_escape_shell;

/** The same where it opens a word, which it may not turn into an option. */
template_escape template_escape_shell_argument;

/** For between the quotes of a JSON string. */
template_escape template_escape_json_text;

/** As a JSON string, quotes included. */
template_escape template_escape_json_string;

/** As a whole JSON value: text that spells a number, true, false or null is not quoted. */
template_escape template_escape_json_value;

/** Whether a program would take an argument that starts so for an option; and what to say then. */
bool template_escape_is_option(const char *text, size_t length);
#define TEMPLATE_OPTION_FAULT \
    "starts with \"-\" and would be taken for an option; put -- before it in the command, or ./ " \
    "before a file name"

/** Whether the text is a number as JSON spells them, which 007 and +1 are not. */
bool template_escape_is_number(const char *text, size_t length);
