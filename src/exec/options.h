/** How attempts are made and judged. All zeros gives the defaults; pointers are borrowed. */
#pragma once

#include "base/usec.h"

#include <stdbool.h>
#include <stddef.h>

struct http_options {
    const char *method;         /**< -X */
    const char *const *headers; /**< -H, as "Name: value" lines up to a NULL. */
    const char *user;           /**< -u, as "name:password". */
    bool netrc;
    const char *proxy;
    const char *cacert;
    const char *cert;
    const char *cert_key;
    bool insecure;
    int64_t max_size;   /**< Of a decompressed body; 0 for 4 GiB. */
    usec silence_limit; /**< For a transfer that has no timeout; 0 for 10 minutes. */
};

struct command_options {
    const char *shell;   /**< NULL for bash if it is installed, else /bin/sh. */
    bool capture_stderr; /**< Otherwise commands write to ours, unless --throttle-match needs it. */
    int stderr_fd;       /**< If not 0, what they write to in place of ours. */
    bool no_builtin_curl;
};

/** HTTP statuses or exit statuses. */
struct code_list {
    const int *codes;
    size_t count;
};

struct classify_options {
    bool idempotent;
    struct code_list retry_on_exit;
    struct code_list throttle_status;
    struct code_list throttle_exit;
    const char *throttle_match; /**< A Perl-style regular expression. */
};

struct exec_options {
    struct http_options http;
    struct command_options command;
    struct classify_options classify;
    usec timeout;    /**< Per attempt, for jobs without their own; 0 for none. */
    usec dating_cap; /**< The longest that an arrival stays undated; 0 if no limit counts it. */
    size_t jobs;     /**< -j: how many connections are worth keeping. */
};
