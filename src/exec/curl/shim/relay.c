#include "exec/curl/shim/relay.h"

#include "base/file.h"
#include "base/usec.h"
#include "exec/curl/shim/child.h"
#include "exec/curl/shim/heads.h"
#include "exec/curl/shim/replay.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long a reply's body is waited for. */
#define BODY_WAIT (500 * USEC_MS)

/* A wrapper around curl can be stopped by a write that we have already read. This frees it. */
#define STEP_WAIT USEC_SECOND

#define CHUNK 65536
#define HELD_MAX (16 * CHUNK)
#define CURL_WRITE_ERROR 23

/* In the order of reading: curl writes a reply's headers before its body. */
enum {
    HEADERS,
    BODY,
    OUT,
    ERR,
    CHANNELS
};

struct channel {
    int from; /* -1 at its end, or if it is not in use. */
    int to;
    GString *held;
};

struct relay {
    const struct relay_plan *plan;
    const struct retries *retries;
    struct permit *permit;
    struct channel channels[CHANNELS];
    int cue; /* See open_cue(). */
    struct heads heads;
    size_t doubled; /* Bytes to come on stdout that have been given with the headers. */
    usec judge_at;
    struct sequels sequels;
    bool is_stepping; /* curl stops after each header line. */
    struct relay_result result;
    bool is_flowing;
    bool write_failed;
};

static void require(bool done) {
    if (!done) {
        shim_fail(SHIM_NOT_RUN, "cannot connect to curl's output: %s", g_strerror(errno));
    }
}

/* Returns curl's end. It gets a terminal for a terminal, since that changes what it prints. */
static int open_channel(struct channel *channel, int to) {
    int ends[2];
    struct termios modes;
    if (to == STDOUT_FILENO && tcgetattr(to, &modes) == 0) {
        cfmakeraw(&modes);
        require(openpty(&ends[0], &ends[1], NULL, &modes, NULL) == 0);
    } else {
        require(pipe(ends) == 0);
    }
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    channel->from = ends[0];
    channel->to = to;
    return ends[1];
}

/*
 * An empty config file, in a pipe that has no room until curl has read it. That tells when curl is
 * loaded, which on a busy machine is long after it was started. Returns curl's end.
 */
static int open_cue(struct relay *relay) {
    int ends[2];
    require(pipe(ends) == 0);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    require(fcntl(ends[1], F_SETPIPE_SZ, 1) > 0 && replay_write(ends[1], "\n", 1));
    relay->cue = ends[1];
    return ends[0];
}

static bool is_same_file(int a, int b) {
    struct stat one;
    struct stat other;
    return fstat(a, &one) == 0 && fstat(b, &other) == 0 && file_is_same(&one, &other);
}

static void start_curl(struct relay *relay, const struct stand_in *self) {
    const struct relay_plan *plan = relay->plan;
    struct channel *channels = relay->channels;
    int given[] = {open_channel(&channels[HEADERS], -1), open_cue(relay),
                   plan->body_to >= 0 ? open_channel(&channels[BODY], plan->body_to) : -1};
    static const char *const options[] = {"--dump-header", "--config", "--output"};
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    g_ptr_array_extend(argv, plan->argv, NULL, NULL);
    for (guint i = 0; i < G_N_ELEMENTS(given) && given[i] >= 0; i++) {
        g_ptr_array_add(paths, replay_path(given[i]));
        g_ptr_array_insert(argv, (int)plan->options_end, paths->pdata[i]);
        g_ptr_array_insert(argv, (int)plan->options_end, (char *)options[i]);
    }
    if (plan->leaves_retries) {
        g_ptr_array_insert(argv, (int)plan->options_end, (char *)"0");
        g_ptr_array_insert(argv, (int)plan->options_end, (char *)"--retry");
    }
    g_ptr_array_add(argv, NULL);

    int out = open_channel(&channels[OUT], STDOUT_FILENO);
    /* After 2>&1, one pipe keeps the order of the two. */
    const bool is_joined = is_same_file(STDOUT_FILENO, STDERR_FILENO);
    int err = plan->prompts ? -1
              : is_joined   ? dup(out)
                            : open_channel(&channels[ERR], STDERR_FILENO);
    channels[HEADERS].to = plan->headers_to;
    child_start(self->real, (const char *const *)argv->pdata, (int[]){plan->input, out, err});
    if (relay->is_stepping) { /* In good time, since curl waits for its cue. */
        child_stop_on_writes(channels[HEADERS].from, true);
    }
    file_close(&out);
    file_close(&err);
    for (size_t i = 0; i < G_N_ELEMENTS(given); i++) {
        file_close(&given[i]);
    }
}

static void pass_on(struct relay *relay, struct channel *channel, const char *bytes, size_t size) {
    if (!relay->is_flowing) {
        g_string_append_len(channel->held, bytes, (gssize)size);
    } else if (channel->to >= 0 && !replay_write(channel->to, bytes, size)) {
        /* curl's next write then fails as ours did. It does not mind losing stderr. */
        if (channel->to != STDERR_FILENO) {
            relay->write_failed = true;
            file_close(&channel->from);
        }
        channel->to = -1;
    }
}

static void on_header_line(void *data, const char *line, size_t size) {
    struct relay *relay = data;
    const struct relay_plan *plan = relay->plan;
    const bool to_stdout = plan->headers_to == STDOUT_FILENO;
    pass_on(relay, &relay->channels[to_stdout ? OUT : HEADERS], line, size);
    /* With both -i and -D -, curl prints each line twice over. */
    if (to_stdout && plan->shows_headers && !plan->saved && !isatty(STDOUT_FILENO)) {
        pass_on(relay, &relay->channels[OUT], line, size);
        relay->doubled += size;
    }
}

static void on_head(void *data, const GString *head, bool may_be_last) {
    struct relay *relay = data;
    permit_tell(relay->permit, MESSAGE_HEAD, head->str, head->len);
    g_autofree char *wait = heads_value(head, "Retry-After");
    guint64 seconds = 0;
    g_ascii_string_to_unsigned(wait ? wait : "", 10, 0, INT_MAX, &seconds, NULL);
    relay->result.retry_after = (usec)seconds * USEC_SECOND;

    const enum sequel sequel = sequels_next(&relay->sequels, head, relay->heads.status);
    relay->judge_at = may_be_last && sequel == SEQUEL_NONE ? usec_now() + BODY_WAIT : USEC_NEVER;
    if (sequel == SEQUEL_NONE) {
        return;
    }
    if (sequel == SEQUEL_REDIRECT) {
        g_autofree char *location = heads_value(head, "Location");
        permit_await_redirect(relay->permit, location);
    } else {
        permit_await_round(relay->permit);
    }
    permit_tell(relay->permit, MESSAGE_STARTED, NULL, 0);
}

/* Returns the number of bytes read, which is 0 if there are none just now. */
static size_t read_channel(struct channel *channel, char *bytes) {
    const ssize_t size = channel->from < 0 ? 0 : read(channel->from, bytes, CHUNK);
    if (size == 0 || (size < 0 && errno != EAGAIN)) {
        file_close(&channel->from);
    }
    return (size_t)MAX(size, 0);
}

static void read_headers(struct relay *relay) {
    struct channel *channel = &relay->channels[HEADERS];
    if (relay->is_stepping) {
        child_pause();
    }
    char bytes[CHUNK];
    for (size_t size; (size = read_channel(channel, bytes));) {
        heads_feed(&relay->heads, bytes, size);
    }
    if (relay->is_stepping) {
        relay->is_stepping = sequels_are_possible(&relay->sequels) && channel->from >= 0;
        child_stop_on_writes(channel->from, relay->is_stepping);
        child_resume();
    }
}

static void read_output(struct relay *relay, int which) {
    char bytes[CHUNK];
    const size_t size = read_channel(&relay->channels[which], bytes);
    read_headers(relay);
    const size_t skipped = which == OUT ? MIN(size, relay->doubled) : 0;
    relay->doubled -= skipped;
    pass_on(relay, &relay->channels[which], bytes + skipped, size - skipped);
}

/* These two copy the start of the body so far to `bytes`, and return its size. */
static size_t peek_held(const struct relay *relay, char *bytes) {
    const struct relay_plan *plan = relay->plan;
    const bool on_stdout = plan->body_to < 0;
    const GString *held = relay->channels[on_stdout ? OUT : BODY].held;
    const size_t copies =
        (size_t)plan->shows_headers + (on_stdout && plan->headers_to == STDOUT_FILENO);
    const size_t skipped = MIN(copies * relay->heads.size, held->len);
    const size_t size = MIN(held->len - skipped, CHUNK);
    memcpy(bytes, held->str + skipped, size);
    return size;
}

static size_t peek_saved(const struct relay *relay, char *bytes) {
    const struct relay_plan *plan = relay->plan;
    /* Under -f, or with a success that is resumed or not modified, the file holds something older.
     */
    const bool is_written = relay->heads.status >= 400 && !plan->drops_failures;
    int file = is_written ? open(plan->saved, O_RDONLY | O_NONBLOCK) : -1;
    const off_t skipped = plan->shows_headers ? (off_t)relay->heads.size : 0;
    const ssize_t size = file < 0 ? 0 : pread(file, bytes, CHUNK, skipped);
    file_close(&file);
    return (size_t)MAX(size, 0);
}

static void judge_if_due(struct relay *relay, bool is_over) {
    char body[CHUNK];
    size_t size = relay->plan->saved ? 0 : peek_held(relay, body);
    const size_t enough = relay->heads.status / 100 == 2 ? 1 : CHUNK;
    if (!is_over && size < enough && usec_now() < relay->judge_at &&
        relay->channels[ERR].held->len < HELD_MAX) {
        return;
    }
    size = relay->plan->saved ? peek_saved(relay, body) : size;
    relay->result.verdict = permit_judge(relay->permit, body, size);
    relay->sequels = (struct sequels){0};
}

/* Whether to hold the output to the end, in case a retry replaces it. */
static bool may_be_retried(const struct relay *relay) {
    const struct relay_plan *plan = relay->plan;
    size_t held = 0;
    for (int i = 0; i < CHANNELS; i++) {
        held += relay->channels[i].held->len;
    }
    /* Even a download that has begun may time out, and -w is to speak only once. */
    return held < HELD_MAX && (retries_may_follow(relay->retries, relay->heads.status) ||
                               (relay->retries->left > 0 && plan->saved && plan->writes_out));
}

static void let_flow(struct relay *relay) {
    if (!relay->is_flowing) {
        relay->is_flowing = true;
        for (int i = 0; i < CHANNELS; i++) {
            struct channel *channel = &relay->channels[i];
            pass_on(relay, channel, channel->held->str, channel->held->len);
        }
    }
}

/* In milliseconds, for poll(). */
static int patience(const struct relay *relay) {
    const usec now = usec_now();
    const usec until = MIN(relay->result.verdict == MESSAGE_NONE ? relay->judge_at : USEC_NEVER,
                           relay->is_stepping ? now + STEP_WAIT : USEC_NEVER);
    return until < USEC_NEVER ? (int)usec_to_ms(MAX(until - now, 0)) : -1;
}

/* Returns whether any output is still to come. */
static bool take_turn(struct relay *relay) {
    struct pollfd ends[CHANNELS + 1] = {[CHANNELS] = {relay->cue, POLLOUT, 0}};
    for (int i = 0; i < CHANNELS; i++) {
        ends[i] = (struct pollfd){relay->channels[i].from, POLLIN, 0};
    }
    poll(ends, G_N_ELEMENTS(ends), patience(relay));
    if (ends[CHANNELS].revents) {
        permit_tell(relay->permit, MESSAGE_STARTED, NULL, 0);
        file_close(&relay->cue);
    }
    read_headers(relay);
    bool is_open = false;
    for (int i = BODY; i < CHANNELS; i++) {
        if (ends[i].revents) {
            read_output(relay, i);
        }
        is_open |= relay->channels[i].from >= 0;
    }
    return is_open || relay->channels[HEADERS].from >= 0;
}

static void see_out(struct relay *relay) {
    struct relay_result *result = &relay->result;
    for (bool is_open = true; is_open;) {
        is_open = take_turn(relay);
        if (result->verdict == MESSAGE_NONE) {
            judge_if_due(relay, !is_open);
        }
        if (result->verdict == MESSAGE_REPEAT || result->verdict == MESSAGE_QUIT) {
            child_kill();
            child_wait();
            return;
        }
        if (result->verdict == MESSAGE_FLOW && !may_be_retried(relay)) {
            let_flow(relay);
        }
    }
    result->wait_status = child_wait();
    result->is_retried = !relay->write_failed &&
                         retries_follow(relay->retries, relay->heads.status, result->wait_status);
    if (!result->is_retried) {
        let_flow(relay);
    }
    if (relay->write_failed && result->wait_status == 0) {
        result->wait_status = W_EXITCODE(CURL_WRITE_ERROR, 0);
        fputs(relay->plan->is_silent ? "" : "curl: (23) Failed writing body\n", stderr);
    }
}

struct relay_result relay_run(const struct stand_in *self, const struct relay_plan *plan,
                              struct permit *permit, const struct retries *retries) {
    struct relay relay = {.plan = plan,
                          .retries = retries,
                          .permit = permit,
                          .judge_at = USEC_NEVER,
                          .sequels = plan->sequels,
                          .is_stepping = sequels_are_possible(&plan->sequels)};
    for (int i = 0; i < CHANNELS; i++) {
        relay.channels[i] = (struct channel){-1, -1, g_string_new(NULL)};
    }
    relay.heads = heads_new(plan->may_tunnel, on_header_line, on_head, &relay);
    start_curl(&relay, self);
    see_out(&relay);
    for (int i = 0; i < CHANNELS; i++) {
        file_close(&relay.channels[i].from);
        g_string_free(relay.channels[i].held, true);
    }
    file_close(&relay.cue);
    heads_clear(&relay.heads);
    return relay.result;
}
