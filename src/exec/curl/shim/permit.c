#include "exec/curl/shim/permit.h"

#include "exec/curl/shim/child.h"

#include <glib.h>
#include <string.h>
#include <unistd.h>

static _Noreturn void fail_without_gate(const struct stand_in *self) {
    shim_fail(SHIM_NO_GATE, "%s was not run: the ratelim that keeps its limit has gone",
              self->name);
}

int permit_ask(const struct stand_in *self, const char *method, const char *url) {
    const int gate = protocol_connect(self->folder);
    if (gate < 0) {
        fail_without_gate(self);
    }
    const char *line = g_getenv(PROTOCOL_LINE_VARIABLE);
    g_autofree char *text = g_strjoin("\n", line ? line : "", self->name, method, url, NULL);
    protocol_send(gate, MESSAGE_ASK, text, strlen(text));
    return gate;
}

void permit_await(const struct stand_in *self, int gate) {
    struct message answer;
    protocol_receive(gate, &answer);
    if (answer.kind == MESSAGE_DENY) {
        shim_fail(SHIM_DENIED, "%s was not run: %s", self->name, answer.text);
    }
    if (answer.kind != MESSAGE_GO) {
        fail_without_gate(self);
    }
}

enum message_kind permit_judge(int gate, const char *body, size_t size) {
    struct message answer;
    protocol_send(gate, MESSAGE_JUDGE, body, size);
    protocol_receive(gate, &answer);
    return answer.kind == MESSAGE_REPEAT || answer.kind == MESSAGE_QUIT ? answer.kind
                                                                        : MESSAGE_FLOW;
}

void permit_end(int gate, int wait_status) {
    g_autofree char *text = g_strdup_printf("%d", wait_status);
    protocol_send(gate, MESSAGE_END, text, strlen(text));
    close(gate);
}

int permit_run(const struct stand_in *self, const char *const *argv, const char *url) {
    const int gate = permit_ask(self, "", url);
    permit_await(self, gate);
    child_start(self->real, argv, (int[]){-1, -1, -1});
    protocol_send(gate, MESSAGE_STARTED, NULL, 0);
    const int status = child_wait();
    permit_end(gate, status);
    return status;
}
