#include "app/wrap/calls.h"

#include "exec/curl/witness.h"
#include "job/url.h"

#include <string.h>

struct calls {
    struct engine *engine;
    const struct engine_context *context;
    GHashTable *by_seq; /* Those that have no result yet. */
    int64_t last_seq;
    struct calls_count count;
};

/* It lives until its job has a result and its shim has hung up. */
struct call {
    struct calls *calls;
    int64_t seq;
    struct caller *caller; /* NULL once it has hung up, and for a charge. */
    char *lineage;
    char *program;
    char *method;
    char *url;
    struct witness *witness; /* NULL unless an attempt is under way. */
    struct event *vacant;    /* Ends an attempt that no shim is there to make. */
    int heads;               /* Replies to this attempt. */
    bool is_charge;          /* For a request that curl has made unasked. */
    bool is_held;            /* curl is held, and goes on with the next attempt. */
    bool is_astray; /* The attempt was granted for where a redirect led, but curl starts over. */
    bool is_judged; /* The shim waits to hear whether the attempt was the last. */
    bool has_ended; /* The shim wants nothing more. */
    bool is_finished;
};

static void call_free(struct call *call) {
    g_clear_pointer(&call->witness, witness_free);
    g_clear_pointer(&call->vacant, event_free);
    g_free(call->lineage);
    g_free(call->program);
    g_free(call->method);
    g_free(call->url);
    g_free(call);
}

static char *host_of(const char *url) {
    const char *authority = strstr(url, "://");
    g_autofree char *as_http = authority ? g_strconcat("http", authority, NULL) : NULL;
    g_autofree char *origin = as_http ? url_origin(as_http, NULL) : NULL;
    return origin ? url_origin_host(origin) : NULL;
}

static struct job *job_for(const struct call *call) {
    const struct options_limits *limits = &call->calls->engine->options->limits;
    char *origin = url_origin(call->url, NULL);
    struct job *job = job_new(origin ? JOB_URL : JOB_SHELL);
    job->seq = job->line = call->seq;
    job->source = g_intern_string(call->program);
    job->origin = origin;
    job->url = origin ? g_strdup(call->url) : NULL;
    job->cmd = origin ? NULL : g_strdup(call->program);
    job->key = limits->per_host ? host_of(call->url) : g_strdup(limits->key);
    job->cost = limits->cost;
    job->priority = call->is_charge;
    job->read_at = usec_now();
    return job;
}

static struct call *add_call(struct calls *calls, struct caller *caller,
                             const struct question *question) {
    struct call *call = g_new(struct call, 1);
    *call = (struct call){
        .calls = calls,
        .seq = ++calls->last_seq,
        .caller = caller,
        .lineage = g_strdup(question->lineage),
        .program = g_strdup(question->program),
        .method = g_strdup(question->method),
        .url = g_strdup(question->url),
        .is_charge = !caller,
    };
    g_hash_table_insert(calls->by_seq, &call->seq, call);
    stats_count_read(calls->engine->stats);
    pump_stir(calls->engine->pump);
    dispatcher_add(calls->engine->dispatcher, job_for(call));
    return call;
}

/* The call may be freed by this, unless its shim is still there. */
static void end_attempt(struct call *call, struct ending *ending) {
    struct witness *witness = g_steal_pointer(&call->witness);
    if (ending) {
        witness_end(witness, ending);
    } else {
        witness_refused(witness);
    }
    witness_free(witness);
}

static void abandon_attempt(struct call *call) {
    struct ending ending = {.outcome.verdict = VERDICT_PERMANENT};
    outcome_fail(&ending.outcome, FAILURE_EXIT, "the call has ended");
    end_attempt(call, &ending);
}

/* A program that waits for a call of its own must not keep the slot which that call needs. */
static void make_way(struct calls *calls, const char *lineage) {
    if (strchr(lineage, ' ') == strrchr(lineage, ' ')) {
        return;
    }
    g_autoptr(GList) open = g_hash_table_get_values(calls->by_seq);
    for (const GList *link = open; link; link = link->next) {
        struct call *call = link->data;
        if (call->witness && call->caller && g_str_has_prefix(lineage, call->lineage) &&
            !g_str_equal(lineage, call->lineage)) {
            call->has_ended = true;
            witness_sent(call->witness, SENDING_BEGUN);
            end_attempt(call, &(struct ending){.outcome.exited = true});
        }
    }
}

static void *on_asked(void *data, struct caller *caller, const struct question *question) {
    struct calls *calls = data;
    calls->count.asked++;
    if (calls->engine->stopped || calls->engine->closing) {
        caller_answer(caller, MESSAGE_DENY, "the limit lets nothing more start");
        return NULL;
    }
    calls->count.open++;
    make_way(calls, question->lineage);
    return add_call(calls, caller, question);
}

static void take_head(struct call *call, const struct message *message) {
    witness_headers(call->witness, message->text, message->size);
    /* curl has made a request that the shim did not foresee, and all that is left is to pay. */
    if (call->heads++ > 0) {
        add_call(call->calls, NULL,
                 &(struct question){"", "", call->program, call->method, call->url});
    }
}

/* The job goes on to `url` with its next attempt. If that is no web address, it stays as it is. */
static void redirect_attempt(struct call *call, const char *url) {
    const bool as_get = witness_was_carried_out(call->witness) &&
                        !g_str_equal(call->method, "GET") && !g_str_equal(call->method, "HEAD");
    struct hop *hop = hop_page(url, 0, as_get, NULL);
    hop = hop ? hop : hop_page(call->url, 0, as_get, NULL);
    if (hop) {
        end_attempt(call, &(struct ending){.outcome.verdict = VERDICT_REDIRECT, .next = hop});
    } else {
        caller_answer(call->caller, MESSAGE_GO, NULL);
    }
}

static void take_sequel(struct call *call, const struct message *message) {
    if (call->witness) {
        call->is_held = true;
        redirect_attempt(call, message->text);
    } else {
        caller_answer(call->caller, MESSAGE_GO, NULL);
    }
}

static void judge(struct call *call, const struct message *message) {
    if (call->witness && witness_judge(call->witness, call->method, message->text, message->size)) {
        call->is_judged = true;
        end_attempt(call, NULL);
    }
    const bool repeats = call->is_judged && !call->is_finished;
    call->is_judged = false;
    call->has_ended = call->is_finished;
    caller_answer(call->caller, repeats ? MESSAGE_REPEAT : MESSAGE_FLOW, NULL);
}

static void take_end(struct call *call, const struct message *message) {
    struct ending ending = {0};
    call->has_ended = true;
    witness_exited(call->witness, &ending.outcome, (int)g_ascii_strtoll(message->text, NULL, 10));
    end_attempt(call, &ending);
}

static void take_hangup(struct call *call) {
    struct calls *calls = call->calls;
    calls->count.open--;
    calls->count.last_closed = usec_now();
    pump_stir(calls->engine->pump);
    call->caller = NULL;
    if (call->is_finished) {
        call_free(call);
    } else if (call->witness) {
        abandon_attempt(call);
    }
}

static void on_told(void *subject, struct caller *caller G_GNUC_UNUSED,
                    const struct message *message) {
    struct call *call = subject;
    if (message->kind == MESSAGE_NONE) {
        take_hangup(call);
    } else if (message->kind == MESSAGE_JUDGE) {
        judge(call, message);
    } else if (message->kind == MESSAGE_SEQUEL) {
        take_sequel(call, message);
    } else if (call->witness && message->kind == MESSAGE_STARTED) {
        witness_sent(call->witness, SENDING_BEGUN);
    } else if (call->witness && message->kind == MESSAGE_HEAD) {
        take_head(call, message);
    } else if (call->witness && message->kind == MESSAGE_END) {
        take_end(call, message);
    }
}

static void on_vacant(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    struct call *call = data;
    if (call->witness && call->is_charge) {
        witness_sent(call->witness, SENDING_DONE);
        end_attempt(call, &(struct ending){0});
    } else if (call->witness && call->is_astray && call->caller) {
        redirect_attempt(call, call->url);
    } else if (call->witness) {
        abandon_attempt(call);
    }
}

void calls_start(struct calls *calls, const struct job *job, const struct hop *hop,
                 const struct attempt_callbacks *callbacks, void *attempt) {
    struct call *call = g_hash_table_lookup(calls->by_seq, &job->seq);
    call->witness = witness_new(calls->context);
    call->heads = 0;
    const bool goes_on = call->is_held;
    call->is_held = false;
    call->is_astray = hop && !goes_on && g_strcmp0(hop->origin, job->origin) != 0;
    witness_begin(call->witness, &(struct attempt){.job = job,
                                                   .hop = goes_on ? hop : NULL,
                                                   .callbacks = callbacks,
                                                   .data = attempt,
                                                   .started = usec_now()});
    if (call->caller && !call->has_ended && !call->is_astray) {
        caller_answer(call->caller, MESSAGE_GO, NULL);
    } else {
        g_clear_pointer(&call->vacant, event_free);
        call->vacant = evtimer_new(calls->context->base, on_vacant, call);
        event_active(call->vacant, EV_TIMEOUT, 0);
    }
}

void calls_finish(struct calls *calls, const struct result *result) {
    struct call *call = g_hash_table_lookup(calls->by_seq, &result->job->seq);
    g_hash_table_steal(calls->by_seq, &call->seq);
    call->is_finished = true;
    if (!call->caller) {
        call_free(call);
    } else if (!call->has_ended && !call->is_judged) {
        const char *why = result->outcome->message;
        caller_answer(call->caller, MESSAGE_DENY, why ? why : "the limit lets nothing more start");
    }
}

struct calls *calls_new(struct engine *engine) {
    struct calls *calls = g_new(struct calls, 1);
    *calls = (struct calls){
        .engine = engine,
        .context = exec_context(engine->exec),
        .by_seq =
            g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)call_free),
    };
    return calls;
}

void calls_free(struct calls *calls) {
    g_hash_table_unref(calls->by_seq);
    g_free(calls);
}

struct switchboard_hooks calls_hooks(struct calls *calls) {
    return (struct switchboard_hooks){on_asked, on_told, calls};
}

struct calls_count calls_count(const struct calls *calls) {
    return calls->count;
}
