/** The engine for the curl lines of a list: in this process if that will do, else through a shim.
 */
#pragma once

#include "exec/command.h"

struct curl_lines;

/** `commands` runs the lines that need the real curl. Free it first. */
struct curl_lines *curl_lines_new(const struct engine_context *context, struct commands *commands);
void curl_lines_free(struct curl_lines *lines);

/** Returns false, having done nothing, unless the job is a curl line. */
bool curl_lines_start(struct curl_lines *lines, const struct attempt *attempt);

/** Those that run the real curl are ended with the other commands. */
void curl_lines_abort(struct curl_lines *lines);
