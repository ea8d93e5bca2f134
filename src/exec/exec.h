/**
 * Making one attempt at a job, be it a request or a command.
 *
 *   transfer, request, hop       a URL job: its course, what is sent, and where it goes next
 *   exchange, multi              one transfer by libcurl; libcurl in the loop
 *   command, plain_line, spawn   a command; whether it needs a shell; its process
 *   curl/                        a command that calls curl, and the shim of `wrap`
 *   classify, refusal, dating    how an attempt ended, and when its request arrived
 *   auth                         which hosts may have the credentials
 *   limit_headers                what a reply's headers announce, by way of dialect,
 *                                header_quotas, header_list and reset_time
 *   quota_source, quota_json     what an endpoint or a command announces
 *   settle                       what a job really cost, by way of reply_json and reply_stream
 */
#pragma once

#include "exec/engine.h"

#include <event2/event.h>

/**
 * Descriptors that one job in flight may hold: two pipes and their two spool files, or a name
 * lookup, a socket and a connection kept alive.
 */
#define EXEC_DESCRIPTORS_PER_JOB 4

struct exec;

/**
 * What `options` points to must outlive the result. Fails with ERROR_USAGE, naming the option.
 * Descriptors 0 to 2 must be open, and signal handlers in place before the first command starts.
 * SIGPIPE must be ignored. SIGCHLD is watched on `base`; other children are left to their owners.
 */
struct exec *exec_new(struct event_base *base, const struct exec_options *options, GError **error);

/** Attempts still in flight are ended without a callback. Not to be called from one. */
void exec_free(struct exec *exec);

/** For an owner that makes attempts of its own, and wants them judged and dated alike. */
const struct engine_context *exec_context(const struct exec *exec);

/**
 * Start an attempt at a valid job. `hop` is NULL at first, then the latest `next` of its endings,
 * on retries too. `job`, `hop` and `callbacks` are borrowed until `done` is called.
 */
void exec_start(struct exec *exec, const struct job *job, const struct hop *hop,
                const struct attempt_callbacks *callbacks, void *data);

/** End all transfers, and all commands with their process groups. Each still reports `done`. */
void exec_abort_all(struct exec *exec);

/** Commands whose stderr is not captured write it to `fd`, which is borrowed, instead of ours. */
void exec_divert_stderr(struct exec *exec, int fd);
