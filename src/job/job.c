#include "job/job.h"

struct job *job_new(enum job_kind kind) {
    struct job *job = g_new(struct job, 1);
    *job = JOB_DEFAULTS;
    job->kind = kind;
    return job;
}

void job_free(struct job *job) {
    if (!job) {
        return;
    }
    g_free(job->url);
    g_free(job->origin);
    g_free(job->method);
    g_strfreev(job->headers);
    g_strfreev(job->credentials);
    g_bytes_unref(job->body);
    g_free(job->cmd);
    g_strfreev(job->argv);
    g_free(job->problem);
    g_free(job->id);
    g_free(job->meta);
    g_free(job->key);
    g_free(job);
}

void job_reject(struct job *job, const char *format, ...) {
    va_list args;
    va_start(args, format);
    char *problem = g_strdup_vprintf(format, args);
    va_end(args);
    g_free(job->problem);
    job->problem = problem;
    job->kind = JOB_INVALID;
}
