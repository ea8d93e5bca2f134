#include "app/attempts.h"

#include "app/declared.h"
#include "base/file.h"

/* For the input, the output, the store and the loop. */
#define SPARE_DESCRIPTORS 32

static struct code_list code_list_of(const int *codes) {
    struct code_list list = {.codes = codes};
    while (codes && codes[list.count]) {
        list.count++;
    }
    return list;
}

struct exec *attempts_new_exec(struct event_base *base, const struct options *options,
                               const char *const *headers, int64_t jobs, GError **error) {
    const struct options_http *http = &options->http;
    const struct exec_options exec = {
        .http = {.method = http->method,
                 .headers = headers,
                 .user = http->user,
                 .netrc = http->netrc,
                 .proxy = http->proxy,
                 .cacert = http->cacert,
                 .cert = http->cert,
                 .cert_key = http->cert_key,
                 .insecure = http->insecure,
                 .max_size = http->max_size},
        .command = {.shell = options->input.shell,
                    .capture_stderr = options->output.json,
                    .no_builtin_curl = options->input.no_builtin_curl},
        .classify = {.idempotent = options->control.idempotent,
                     .retry_on_exit = code_list_of(options->control.retry_exits),
                     .throttle_status = code_list_of(options->dynamic.throttle_statuses),
                     .throttle_exit = code_list_of(options->dynamic.throttle_exits),
                     .throttle_match = options->dynamic.throttle_match},
        .timeout = options->control.timeout,
        .dating_cap = declared_dating_cap(options),
        .jobs = (size_t)jobs,
    };
    return exec_new(base, &exec, error);
}

bool attempts_new_source(struct quota_source **source, struct exec *exec,
                         const struct options *options, GError **error) {
    const struct options_dynamic *dynamic = &options->dynamic;
    if (!dynamic->quota_url && !dynamic->quota_cmd) {
        return true;
    }
    const struct quota_source_options where = {
        .url = dynamic->quota_url,
        .command = dynamic->quota_cmd,
        .json = {dynamic->quota_resource, dynamic->quota_path, dynamic->quota_fields},
    };
    *source = quota_source_new(exec, &where, error);
    return *source != NULL;
}

int64_t attempts_fit_jobs(int64_t wanted) {
    /* No higher than needed: children inherit it, and some cannot cope with a high one. */
    const int64_t needed = MIN(wanted, INT32_MAX) * EXEC_DESCRIPTORS_PER_JOB + SPARE_DESCRIPTORS;
    const int64_t limit = file_raise_limit(needed);
    return MAX((limit - SPARE_DESCRIPTORS) / EXEC_DESCRIPTORS_PER_JOB, 1);
}
