#include "exec/curl/builtin.h"

#include "base/duration.h"
#include "exec/curl/recipe.h"
#include "exec/curl/witness.h"
#include "exec/curl/write_out.h"
#include "exec/exchange.h"
#include "exec/refusal.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* A body that has grown past this is no refusal, and goes straight to its file. */
#define HELD_MAX 65536

struct builtins {
    const struct engine_context *context;
    struct exchanges *exchanges;
};

struct builtin {
    struct builtins *builtins;
    struct attempt attempt;
    char **words;
    struct curl_call *call;
    struct recipe recipe;
    struct exchange exchange;
    struct witness *witness;
    bool is_repeatable;
    struct outcome outcome;
    GString *body_start;
    FILE *file; /* For -o, once it has been opened. */
    GError *error;
};

static void builtin_free(void *data) {
    struct builtin *builtin = data;
    exchange_clear(&builtin->exchange);
    recipe_clear(&builtin->recipe);
    curl_call_free(builtin->call);
    g_strfreev(builtin->words);
    g_clear_pointer(&builtin->witness, witness_free);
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
    if (builtin->exchange.state.first_byte) {
        witness_headers(builtin->witness, line, size);
    }
    return builtin->recipe.shows_headers ? keep(builtin, line, size) : size;
}

static void on_written(void *data) {
    const struct builtin *builtin = data;
    witness_sent(builtin->witness,
                 builtin->exchange.state.is_new_connection ? SENDING_WRITTEN : SENDING_DONE);
}

static void print_error(struct builtin *builtin, CURLcode result) {
    const struct exec_options *options = &builtin->builtins->context->options;
    const char *message = builtin->exchange.message;
    g_autofree char *line = g_strdup_printf("curl: (%d) %s\n", (int)result,
                                            *message ? message : curl_easy_strerror(result));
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
        write_out_append(text, recipe->write_out, builtin->exchange.easy, result);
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
        .sent = builtin->exchange.state.written != 0,
        .repeatable = classify_is_repeatable(classifier, builtin->attempt.job, NULL)});
    if (builtin->exchange.state.cut == CUT_TIMEOUT) {
        outcome_fail(outcome, FAILURE_TIMEOUT, "timed out after %s",
                     duration_format(builtin->attempt.timeout).text);
    } else {
        outcome_fail(outcome, FAILURE_EXIT, "stopped before it finished");
    }
}

static void report(struct builtin *builtin, CURLcode result) {
    const struct attempt *attempt = &builtin->attempt;
    const enum cut cut = builtin->exchange.state.cut;
    struct ending ending = {.aborted = cut == CUT_ABORTED};
    if (cut == CUT_RESEND && builtin->is_repeatable && !attempt->hop) {
        builtin->outcome.verdict = VERDICT_TRANSIENT;
        outcome_fail(&builtin->outcome, FAILURE_NETWORK, "the connection closed without a reply");
        ending.next = hop_resend(NULL, attempt->job);
    } else if (cut == CUT_RESEND) {
        g_strlcpy(builtin->exchange.message, "Empty reply from server",
                  sizeof builtin->exchange.message);
        act_out_end(builtin, CURLE_GOT_NOTHING);
    } else if (cut != CUT_NONE) {
        describe_cut(builtin);
    } else {
        act_out_end(builtin, result);
    }
    ending.outcome = builtin->outcome;
    ending.error = builtin->error;
    builtin->outcome = (struct outcome){0};
    witness_end(builtin->witness, &ending);
}

static void on_ended(void *data, CURLcode result) {
    struct builtin *builtin = data;
    const GString *body = builtin->body_start;
    if (builtin->exchange.state.cut == CUT_NONE &&
        witness_judge(builtin->witness, builtin->recipe.method, body->str, body->len)) {
        witness_refused(builtin->witness);
    } else {
        report(builtin, result);
    }
    builtin_free(builtin);
}

/* A request that cannot be repeated keeps off shared HTTP/2 connections: see exec/request.c. */
static void choose_connection(const struct builtin *builtin) {
    CURL *easy = builtin->exchange.easy;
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
    const struct engine_context *context = builtin->builtins->context;
    builtin->is_repeatable =
        classify_is_repeatable(context->classifier, builtin->attempt.job, builtin->recipe.method);
    builtin->witness = witness_new(context);
    witness_begin(builtin->witness, &builtin->attempt);
    choose_connection(builtin);
    exchange_start(&builtin->exchange, builtin->attempt.timeout);
}

bool builtins_start(struct builtins *builtins, const struct attempt *attempt,
                    const char *const *words) {
    struct builtin *builtin = g_new(struct builtin, 1);
    *builtin = (struct builtin){
        .builtins = builtins,
        .attempt = *attempt,
        .words = g_strdupv((char **)words),
        .body_start = g_string_new(NULL),
    };
    exchange_init(&builtin->exchange, builtins->exchanges, builtin);
    builtin->exchange.follows = true; /* As under -L. */
    builtin->call = curl_call_parse((const char *const *)builtin->words + 1, NULL);
    if (!attempt->job->origin ||
        !recipe_prepare(&builtin->recipe, builtin->call, builtin->exchange.easy)) {
        builtin_free(builtin);
        return false;
    }
    launch(builtin);
    return true;
}

void builtins_abort(struct builtins *builtins) {
    exchanges_abort(builtins->exchanges);
}

struct builtins *builtins_new(const struct engine_context *context) {
    static const struct exchange_hooks hooks = {.written = on_written,
                                                .header = on_header,
                                                .body = on_body,
                                                .ended = on_ended,
                                                .dropped = builtin_free};
    struct builtins *builtins = g_new(struct builtins, 1);
    *builtins = (struct builtins){
        context, exchanges_new(context->base, context->options.jobs, &hooks, NULL)};
    return builtins;
}

void builtins_free(struct builtins *builtins) {
    exchanges_free(builtins->exchanges);
    g_free(builtins);
}
