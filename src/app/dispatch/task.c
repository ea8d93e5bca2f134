#include "app/dispatch/task.h"

#include "job/url.h"

struct hop *task_first_hop(const struct dispatcher *dispatcher, const struct job *job) {
    return job->next_page ? dispatcher->pager.resume(dispatcher->pager.data, job) : NULL;
}

struct task *task_for(struct dispatcher *dispatcher, int64_t seq) {
    struct task *task = g_hash_table_lookup(dispatcher->tasks, &seq);
    if (task) {
        return task;
    }
    g_autoptr(GError) error = NULL;
    struct job *job = backlog_get(dispatcher->backlog, seq, &error);
    if (error) {
        dispatcher->hooks.failed(dispatcher->hooks.data, error);
    }
    if (!job) {
        return NULL;
    }
    task = g_new(struct task, 1);
    *task = (struct task){.dispatcher = dispatcher,
                          .job = job,
                          .parked = true,
                          .hop = task_first_hop(dispatcher, job)};
    g_hash_table_insert(dispatcher->tasks, &job->seq, task);
    return task;
}

void task_free(void *data) {
    struct task *task = data;
    hop_free(task->hop);
    outcome_clear(&task->outcome);
    g_free(task->news);
    g_free(task);
}

void task_park(struct task *task) {
    struct dispatcher *dispatcher = task->dispatcher;
    struct job *job = task->job;
    task->parked = true;
    if (task->started_at == 0) {
        g_hash_table_remove(dispatcher->tasks, &job->seq);
        backlog_release(dispatcher->backlog, job);
    }
}

static struct result result_of(struct task *task, enum job_status status) {
    const struct dispatcher *dispatcher = task->dispatcher;
    const struct job *job = task->job;
    const usec waited_until = task->started_at > 0 ? task->started_at : dispatcher->options.clock();
    return (struct result){
        .job = job,
        .status = status,
        .attempts = task->record.attempts,
        .waited = MAX(waited_until - job->read_at - task->busy, 0),
        .outcome = &task->outcome,
    };
}

void task_turn_page(struct task *task) {
    const struct dispatcher_pager *pager = &task->dispatcher->pager;
    const struct result page = result_of(task, STATUS_OK);
    pager->turned(pager->data, &page);
    task->record = (struct retry_record){0};
    task->is_continued = false;
    task->busy += task->outcome.duration;
    outcome_clear(&task->outcome);
}

void task_finish(struct task *task, enum job_status status) {
    struct dispatcher *dispatcher = task->dispatcher;
    struct job *job = task->job;
    const struct result result = result_of(task, status);
    if (!task->parked) {
        queue_release(&task->pick);
    }
    dispatcher->unfinished--;
    dispatcher->hooks.finished(dispatcher->hooks.data, &result);
    g_hash_table_remove(dispatcher->tasks, &job->seq);
    backlog_remove(dispatcher->backlog, job);
}

void task_leave_undone(struct task *task) {
    if (task->hop && task->hop->as_get && task->hop->pages == 0) {
        outcome_fail(&task->outcome, FAILURE_NETWORK,
                     "the request was made, but the run stopped before its redirect was followed");
        task_finish(task, STATUS_UNKNOWN);
    } else {
        task_finish(task, STATUS_NOT_RUN);
    }
}

bool task_expire(struct task *task, usec now) {
    if (task->job->deadline > now || task->has_begun) {
        return false;
    }
    outcome_fail(&task->outcome, FAILURE_DEADLINE, "not started by its deadline");
    task_finish(task, STATUS_EXPIRED);
    return true;
}

segment_id task_segment(const struct job *job, const struct hop *hop) {
    if (job->kind != JOB_URL) {
        return job->origin ? resources_segment(job->curl_url) : 0;
    }
    return resources_segment(hop ? hop->url : job->url);
}

struct lane *task_lane(struct dispatcher *dispatcher, const struct job *job,
                       const struct hop *hop) {
    const char *key = job->key ? job->key : "";
    if (!job->origin) {
        return queue_lane(dispatcher->queue, key, ORIGIN_ANY, "", 0);
    }
    const char *origin = hop ? hop->origin : job->origin;
    g_autofree char *host = hop && dispatcher->options.per_host ? url_origin_host(origin) : NULL;
    key = host ? host : key;
    const char *resource =
        resources_guess(dispatcher->resources, origin, task_segment(job, hop)).name;
    /* While nothing is known of an origin, one request goes first. */
    const bool is_known = *resource || gate_has_rate(dispatcher->gate, key);
    return queue_lane(dispatcher->queue, key, origin, resource, is_known ? 0 : 1);
}

void task_tell(const struct dispatcher *dispatcher, struct happening happening) {
    dispatcher->hooks.happened(dispatcher->hooks.data, &happening);
}

void task_tell_of_lane(const struct dispatcher *dispatcher, const struct lane *lane,
                       struct happening happening) {
    happening.key = lane->key->name;
    happening.origin = lane->origin;
    happening.resource = lane->resource;
    task_tell(dispatcher, happening);
}

void task_abandon_lane(struct dispatcher *dispatcher, struct lane *lane, const char *why) {
    if (!lane->abandoned) {
        lane->abandoned = dispatcher->abandoned = true;
        queue_wake(dispatcher->queue, lane->key->name);
        task_tell_of_lane(dispatcher, lane,
                          (struct happening){.kind = HAPPENING_ABANDONED, .text = why});
    }
}
