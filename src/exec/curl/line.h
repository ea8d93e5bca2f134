/** Recognising a job whose command opens with a call of curl. */
#pragma once

#include "job/job.h"

struct curl_line {
    char **words;  /**< From "curl" to the end of that command. NULL if the job is no curl line. */
    bool is_plain; /**< There is nothing else to it, and a shell would expand nothing. */
    bool is_first; /**< Nothing of the line can have had an effect before curl has answered. */
};

struct curl_line curl_line_read(const struct job *job);
void curl_line_clear(struct curl_line *line);

/** As curl_group_logs_in(). It must have `words`. */
bool curl_line_logs_in(const struct curl_line *line);

/** If the line shows where its first request goes, set `curl_url`, `origin` and the host's key. */
void curl_line_place(struct job *job, bool per_host);
