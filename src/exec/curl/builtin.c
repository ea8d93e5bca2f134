#include "exec/curl/builtin.h"

#include "base/duration.h"
#include "exec/curl/recipe.h"
#include "exec/curl/witness.h"
#include "exec/curl/write_out.h"
#include "exec/multi.h"
#include "exec/refusal.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* A body that has grown past this is no refusal, and goes straight to its file. */
#define HELD_MAX 65536

enum cut {
    CUT_NONE,
    CUT_TIMEOUT,
    CUT_ABORTED,
    CUT_RESEND
};

struct builtins {
    const struct engine_context *context;
    struct multi *multi;
    GQueue running;
};

struct builtin {
    GList link;
    struct builtins *builtins;
    struct attempt attempt;
    char **words;
    struct curl_call *call;
    struct recipe recipe;
    CURL *easy;
    struct witness *witness;
    struct event *timer;
    bool is_repeatable;
    bool was_sent;
    bool awaits_reply;
    enum cut cut;
    struct outcome outcome;
    GString *body_start;
    FILE *file; /* For -o, once it has been opened. */
    GError *error;
    char message[CURL_ERROR_SIZE];
};

static void builtin_free(struct builtin *builtin) {
    curl_easy_cleanup(builtin->easy);
    recipe_clear(&builtin->recipe);
    curl_call_free(builtin->call);
    g_strfreev(builtin->words);
    g_clear_pointer(&builtin->witness, witness_free);
    g_clear_pointer(&builtin->timer, event_free);
    g_clear_pointer(&builtin->file, fclose);
    outcome_clear(&builtin->outcome);
    g_string_free(builtin->body_start, true);
    g_clear_error(&builtin->error);
    g_free(builtin);
}

/* Move what has been held to the file of -o. */
static bool open_file(struct builtin *builtin) {
    struct capture *held = &builtin->outcome.out;
    builtin->file = fopen(builtin->recipe.output, "wbe");
    bool is_written = builtin->file != NULL;
    char bytes[HELD_MAX];
    for (int64_t done = 0; is_written && done < held->size; done += HELD_MAX) {
        const size_t size = (size_t)MIN(held->size - done, HELD_MAX);
        is_written = capture_read(held, done, bytes, size, NULL) &&
                     fwrite(bytes, 1, size, builtin->file) == size;
    }
    capture_clear(held);
    return is_written;
}

/* Returns `size`, or 0 to stop the transfer. */
static size_t keep(struct builtin *builtin, const char *bytes, size_t size) {
    if (builtin->file) {
        return fwrite(bytes, 1, size, builtin->file);
    }
    if (builtin->error || !capture_append(&builtin->outcome.out, bytes, size, &builtin->error)) {
        return 0;
    }
    const bool spills = builtin->recipe.output && builtin->outcome.out.size > HELD_MAX &&
                        witness_status(builtin->witness) / 100 == 2;
    return !spills || open_file(builtin) ? size : 0;
}

static size_t on_body(char *bytes, size_t one G_GNUC_UNUSED, size_t size, void *data) {
    struct builtin *builtin = data;
    GString *start = builtin->body_start;
    g_string_append_len(start, bytes, (gssize)MIN(size, REFUSAL_BODY_MAX - start->len));
    return keep(builtin, bytes, size);
}

static size_t on_header(char *line, size_t one G_GNUC_UNUSED, size_t size, void *data) {
    struct builtin *builtin = data;
    /* What comes before the request is sent is a proxy's. */
    if (builtin->was_sent) {
        builtin->awaits_reply = false;
        witness_headers(builtin->witness, line, size);
    }
    return builtin->recipe.shows_headers ? keep(builtin, line, size) : size;
}

/* When a kept connection dies, libcurl sends even a POST again. A curl of its own has none. */
static int on_sending(void *data, char *server G_GNUC_UNUSED, char *local G_GNUC_UNUSED,
                      int server_port G_GNUC_UNUSED, int local_port G_GNUC_UNUSED) {
    struct builtin *builtin = data;
    if (builtin->awaits_reply && witness_status(builtin->witness) == 0) {
        builtin->cut = CUT_RESEND;
        return CURL_PREREQFUNC_ABORT;
    }
    long connections_made = 0;
    curl_easy_getinfo(builtin->easy, CURLINFO_NUM_CONNECTS, &connections_made);
    builtin->was_sent = builtin->awaits_reply = true;
    witness_sent(builtin->witness, connections_made == 0);
    return CURL_PREREQFUNC_OK;
}

static void print_error(struct builtin *builtin, CURLcode result) {
    const struct exec_options *options = &builtin->builtins->context->options;
    g_autofree char *line =
        g_strdup_printf("curl: (%d) %s\n", (int)result,
                        *builtin->message ? builtin->message : curl_easy_strerror(result));
    if (options->command.capture_stderr || options->classify.throttle_match) {
        capture_append(&builtin->outcome.err, line, strlen(line), NULL);
    } else {
        /* This very loop reads that pipe, so it must not wait for room in it. */
        struct pollfd relayed = {options->command.stderr_fd, POLLOUT, 0};
        dprintf(relayed.fd && poll(&relayed, 1, 0) == 1 ? relayed.fd : STDERR_FILENO, "%s", line);
    }
}

/* All that the tool does once its transfer is over. */
static void act_out_end(struct builtin *builtin, CURLcode result) {
    const struct recipe *recipe = &builtin->recipe;
    const bool has_output = result == CURLE_OK || builtin->outcome.out.size > 0;
    bool is_saved = !recipe->output || builtin->file || !has_output || open_file(builtin);
    is_saved &= !builtin->file || fclose(g_steal_pointer(&builtin->file)) == 0;
    result = result == CURLE_OK && !is_saved ? CURLE_WRITE_ERROR : result;
    if (result != CURLE_OK && recipe->shows_errors) {
        print_error(builtin, result);
    }
    if (recipe->write_out && !builtin->error) {
        g_autoptr(GString) text = g_string_new(NULL);
        write_out_append(text, recipe->write_out, builtin->easy, result);
        capture_append(&builtin->outcome.out, text->str, text->len, &builtin->error);
    }
    witness_exited(builtin->witness, &builtin->outcome, W_EXITCODE((int)result, 0));
}

/* As for a command that we ended. */
static void describe_cut(struct builtin *builtin) {
    const struct classifier *classifier = builtin->builtins->context->classifier;
    struct outcome *outcome = &builtin->outcome;
    if (builtin->recipe.output) {
        capture_clear(&outcome->out);
    }
    outcome->verdict = classify_breakdown((struct breakdown){
        .sent = builtin->was_sent,
        .repeatable = classify_is_repeatable(classifier, builtin->attempt.job, NULL)});
    if (builtin->cut == CUT_TIMEOUT) {
        outcome_fail(outcome, FAILURE_TIMEOUT, "timed out after %s",
                     duration_format(builtin->attempt.timeout).text);
    } else {
        outcome_fail(outcome, FAILURE_EXIT, "stopped before it finished");
    }
}

static void report(struct builtin *builtin, CURLcode result) {
    const struct attempt *attempt = &builtin->attempt;
    struct ending ending = {.aborted = builtin->cut == CUT_ABORTED};
    if (builtin->cut == CUT_RESEND && builtin->is_repeatable && !attempt->hop) {
        builtin->outcome.verdict = VERDICT_TRANSIENT;
        outcome_fail(&builtin->outcome, FAILURE_NETWORK, "the connection closed without a reply");
        ending.next = hop_resend(NULL, attempt->job);
    } else if (builtin->cut == CUT_RESEND) {
        g_strlcpy(builtin->message, "Empty reply from server", sizeof builtin->message);
        act_out_end(builtin, CURLE_GOT_NOTHING);
    } else if (builtin->cut != CUT_NONE) {
        describe_cut(builtin);
    } else {
        act_out_end(builtin, result);
    }
    ending.outcome = builtin->outcome;
    ending.error = builtin->error;
    builtin->outcome = (struct outcome){0};
    witness_end(builtin->witness, &ending);
}

static void finish(struct builtin *builtin, CURLcode result) {
    g_queue_unlink(&builtin->builtins->running, &builtin->link);
    multi_remove(builtin->builtins->multi, builtin->easy);
    const GString *body = builtin->body_start;
    if (builtin->cut == CUT_NONE &&
        witness_judge(builtin->witness, builtin->recipe.method, body->str, body->len)) {
        witness_refused(builtin->witness);
    } else {
        report(builtin, result);
    }
    builtin_free(builtin);
}

static void on_timer(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    struct builtin *builtin = data;
    builtin->cut = builtin->cut == CUT_NONE ? CUT_TIMEOUT : builtin->cut;
    finish(builtin, CURLE_ABORTED_BY_CALLBACK);
}

static void after_turn(void *data) {
    const struct builtins *builtins = data;
    CURLcode result = CURLE_OK;
    for (struct builtin *ended; (ended = multi_next_ended(builtins->multi, &result));) {
        finish(ended, result);
    }
}

/* A request that cannot be repeated keeps off shared HTTP/2 connections: see exec/request.c. */
static void choose_connection(const struct builtin *builtin) {
    CURL *easy = builtin->easy;
    const bool has_tls = g_str_has_prefix(builtin->attempt.job->origin, "https:");
    const bool shows_version = builtin->recipe.shows_headers;
    if (builtin->attempt.hop || (has_tls && !builtin->is_repeatable && shows_version)) {
        curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, 1L);
        curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, 1L);
    } else if (!builtin->is_repeatable) {
        curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    } else {
        curl_easy_setopt(easy, CURLOPT_PIPEWAIT, (long)has_tls);
    }
}

static void launch(struct builtin *builtin) {
    struct builtins *builtins = builtin->builtins;
    const struct engine_context *context = builtins->context;
    CURL *easy = builtin->easy;
    builtin->is_repeatable =
        classify_is_repeatable(context->classifier, builtin->attempt.job, builtin->recipe.method);
    builtin->witness = witness_new(context);
    witness_begin(builtin->witness, &builtin->attempt);
    builtin->timer = evtimer_new(context->base, on_timer, builtin);
    if (builtin->attempt.timeout) {
        engine_set_timer(builtin->timer, builtin->attempt.timeout);
    }
    choose_connection(builtin);
    curl_easy_setopt(easy, CURLOPT_PRIVATE, builtin);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, builtin->message);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, on_sending);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, builtin);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, builtin);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, builtin);
    g_queue_push_tail_link(&builtins->running, &builtin->link);
    multi_add(builtins->multi, easy);
}

bool builtins_start(struct builtins *builtins, const struct attempt *attempt,
                    const char *const *words) {
    struct builtin *builtin = g_new(struct builtin, 1);
    *builtin = (struct builtin){
        .link.data = builtin,
        .builtins = builtins,
        .attempt = *attempt,
        .words = g_strdupv((char **)words),
        .easy = multi_new_easy(builtins->multi),
        .body_start = g_string_new(NULL),
    };
    builtin->call = curl_call_parse((const char *const *)builtin->words + 1, NULL);
    if (!attempt->job->origin || !recipe_prepare(&builtin->recipe, builtin->call, builtin->easy)) {
        builtin_free(builtin);
        return false;
    }
    launch(builtin);
    return true;
}

void builtins_abort(struct builtins *builtins) {
    for (GList *link = builtins->running.head; link; link = link->next) {
        struct builtin *builtin = link->data;
        builtin->cut = CUT_ABORTED;
        engine_set_timer(builtin->timer, 0);
    }
}

struct builtins *builtins_new(const struct engine_context *context) {
    struct builtins *builtins = g_new0(struct builtins, 1);
    builtins->context = context;
    builtins->multi = multi_new(context->base, context->options.jobs, after_turn, builtins);
    return builtins;
}

void builtins_free(struct builtins *builtins) {
    for (GList *link; (link = g_queue_pop_head_link(&builtins->running));) {
        struct builtin *builtin = link->data;
        multi_remove(builtins->multi, builtin->easy);
        builtin_free(builtin);
    }
    multi_free(builtins->multi);
    g_free(builtins);
}
