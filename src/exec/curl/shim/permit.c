#include "exec/curl/shim/permit.h"

#include "exec/curl/shim/child.h"

#include <glib.h>
#include <string.h>
#include <unistd.h>

/*
 * A gate is asked only once those before it have agreed, or two calls could each hold what the
 * other waits for. So only the first keeps its connection from one attempt to the next.
 */
struct permit {
    const struct stand_in *self;
    const char *method;
    const char *url;
    char *redirected_to; /* NULL while the attempt is at `url`. */
    const char *undone;  /* What to say of a request that is not let through. */
    guint count;
    int gates[]; /* -1 until it is asked. */
};

static _Noreturn void fail(const struct permit *permit, int status, const char *why) {
    shim_fail(status, "%s %s: %s", permit->self->name, permit->undone, why);
}

static _Noreturn void fail_without_gate(const struct permit *permit) {
    fail(permit, SHIM_NO_GATE, "the ratelim that keeps its limit has gone");
}

static const char *current_url(const struct permit *permit) {
    return permit->redirected_to ? permit->redirected_to : permit->url;
}

static int ask(const struct permit *permit, const char *folder) {
    const int gate = protocol_connect(folder);
    if (gate < 0) {
        fail_without_gate(permit);
    }
    const char *line = g_getenv(PROTOCOL_LINE_VARIABLE);
    g_autofree char *text =
        g_strjoin("\n", line ? line : "", g_getenv(PROTOCOL_LINEAGE_VARIABLE), permit->self->name,
                  permit->method, current_url(permit), NULL);
    protocol_send(gate, MESSAGE_ASK, text, strlen(text));
    return gate;
}

static void hang_up(int *gate) {
    if (*gate >= 0) {
        close(*gate);
        *gate = -1;
    }
}

static void end_at(int gate, int wait_status) {
    g_autofree char *text = g_strdup_printf("%d", wait_status);
    protocol_send(gate, MESSAGE_END, text, strlen(text));
}

static void await_all(struct permit *permit) {
    for (guint i = 0; i < permit->count; i++) {
        if (permit->gates[i] < 0) {
            permit->gates[i] = ask(permit, permit->self->gates[i]);
        }
        struct message answer;
        protocol_receive(permit->gates[i], &answer);
        if (answer.kind == MESSAGE_DENY) {
            fail(permit, SHIM_DENIED, answer.text);
        }
        if (answer.kind != MESSAGE_GO) {
            fail_without_gate(permit);
        }
    }
}

struct permit *permit_new(const struct stand_in *self, const char *method, const char *url) {
    const guint count = g_strv_length((char **)self->gates);
    struct permit *permit = g_malloc(sizeof *permit + count * sizeof *permit->gates);
    *permit = (struct permit){.self = self, .method = method, .url = url, .count = count};
    for (guint i = 0; i < count; i++) {
        permit->gates[i] = -1;
    }
    return permit;
}

void permit_await(struct permit *permit) {
    g_clear_pointer(&permit->redirected_to, g_free);
    permit->undone = "was not run";
    await_all(permit);
}

static void await_sequel(struct permit *permit) {
    for (guint i = 1; i < permit->count; i++) {
        end_at(permit->gates[i], 0);
        hang_up(&permit->gates[i]);
    }
    const char *url = current_url(permit);
    protocol_send(permit->gates[0], MESSAGE_SEQUEL, url, strlen(url));
    await_all(permit);
}

void permit_await_redirect(struct permit *permit, const char *location) {
    const GUriFlags flags = G_URI_FLAGS_PARSE_RELAXED | G_URI_FLAGS_ENCODED;
    char *url = g_uri_resolve_relative(current_url(permit), location, flags, NULL);
    url = url ? url : g_strdup(current_url(permit));
    g_free(permit->redirected_to);
    permit->redirected_to = url;
    permit->undone = "did not follow a redirect";
    await_sequel(permit);
}

void permit_await_round(struct permit *permit) {
    permit->undone = "did not make the further request that the server asked for";
    await_sequel(permit);
}

void permit_tell(const struct permit *permit, enum message_kind kind, const char *text,
                 size_t size) {
    for (guint i = 0; i < permit->count; i++) {
        protocol_send(permit->gates[i], kind, text, size);
    }
}

static enum message_kind receive_verdict(int gate) {
    struct message answer;
    protocol_receive(gate, &answer);
    return answer.kind == MESSAGE_REPEAT || answer.kind == MESSAGE_QUIT ? answer.kind
                                                                        : MESSAGE_FLOW;
}

enum message_kind permit_judge(struct permit *permit, const char *body, size_t size) {
    permit_tell(permit, MESSAGE_JUDGE, body, size);
    const enum message_kind verdict = receive_verdict(permit->gates[0]);
    for (guint i = 1; i < permit->count; i++) {
        if (receive_verdict(permit->gates[i]) != MESSAGE_FLOW || verdict != MESSAGE_FLOW) {
            hang_up(&permit->gates[i]);
        }
    }
    return verdict;
}

void permit_end(const struct permit *permit, int wait_status) {
    for (guint i = 0; i < permit->count; i++) {
        end_at(permit->gates[i], wait_status);
    }
}

void permit_free(struct permit *permit) {
    for (guint i = 0; i < permit->count; i++) {
        hang_up(&permit->gates[i]);
    }
    g_free(permit->redirected_to);
    g_free(permit);
}

int permit_run(const struct stand_in *self, const char *const *argv, const char *url) {
    struct permit *permit = permit_new(self, "", url);
    permit_await(permit);
    child_start(self->real, argv, (int[]){-1, -1, -1});
    permit_tell(permit, MESSAGE_STARTED, NULL, 0);
    const int status = child_wait();
    permit_end(permit, status);
    permit_free(permit);
    return status;
}
