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
    g_free(job->curl_url);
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
    g_free(job->save);
    g_free(job->record);
    g_free(job->next_page);
    g_strfreev(job->conditions);
    g_free(job);
}

const char *job_method(const struct job *job, const char *fallback) {
    if (job->method || fallback) {
        return job->method ? job->method : fallback;
    }
    return job->body ? "POST" : "GET";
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
