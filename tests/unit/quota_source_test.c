#include "exec/quota_source.h"

#include "announced.h"

#include <arpa/inet.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/listener.h>
#include <string.h>

#define REPLY(status, headers, body) \
    "HTTP/1.1 " status "\r\nConnection: close\r\n" headers "\r\n" body
#define QUOTA_REPLY \
    REPLY("200 OK", "Date: Mon, 04 Jan 1999 12:10:00 GMT\r\n", \
          "{\"limit\":9,\"remaining\":4,\"reset\":\"1999-01-04T12:10:30Z\"}")
#define SCRIPT(...) ((const char *const[]){__VA_ARGS__, NULL})

/* A real engine, and a server on loopback that gives the scripted replies and then none. */
struct rig {
    struct event_base *base;
    struct exec *exec;
    struct evconnlistener *listener;
    GPtrArray *connections;
    char *url;
    const char *const *script;
    GString *requests;
    char *answer;
};

static void on_written(struct bufferevent *connection, void *data) {
    struct rig *rig = data;
    g_ptr_array_remove(rig->connections, connection);
}

static void on_readable(struct bufferevent *connection, void *data) {
    struct rig *rig = data;
    struct evbuffer *input = bufferevent_get_input(connection);
    if (evbuffer_search(input, "\r\n\r\n", 4, NULL).pos < 0) {
        return;
    }
    g_string_append_len(rig->requests, (const char *)evbuffer_pullup(input, -1),
                        (gssize)evbuffer_get_length(input));
    if (*rig->script) {
        bufferevent_setcb(connection, NULL, on_written, NULL, rig);
        bufferevent_write(connection, *rig->script, strlen(*rig->script));
        rig->script++;
    }
}

static void on_accepted(struct evconnlistener *listener, evutil_socket_t fd,
                        G_GNUC_UNUSED struct sockaddr *peer, G_GNUC_UNUSED int size, void *data) {
    struct rig *rig = data;
    struct bufferevent *connection =
        bufferevent_socket_new(evconnlistener_get_base(listener), fd, BEV_OPT_CLOSE_ON_FREE);
    g_ptr_array_add(rig->connections, connection);
    bufferevent_setcb(connection, on_readable, NULL, NULL, rig);
    bufferevent_enable(connection, EV_READ);
}

static void set_up(struct rig *rig, G_GNUC_UNUSED const void *data) {
    static const char *const headers[] = {"Authorization: Bearer key", NULL};
    static const struct exec_options options = {
        .http = {.method = "DELETE", .headers = headers, .proxy = ""}};
    rig->base = event_base_new();
    rig->exec = exec_new(rig->base, &options, NULL);
    rig->connections = g_ptr_array_new_with_free_func((GDestroyNotify)bufferevent_free);
    rig->requests = g_string_new(NULL);

    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    rig->listener = evconnlistener_new_bind(rig->base, on_accepted, rig, LEV_OPT_CLOSE_ON_FREE, -1,
                                            (struct sockaddr *)&address, (int)size);
    g_assert_nonnull(rig->listener);
    getsockname(evconnlistener_get_fd(rig->listener), (struct sockaddr *)&address, &size);
    rig->url = g_strdup_printf("http://127.0.0.1:%d/quota", ntohs(address.sin_port));
}

static void tear_down(struct rig *rig, G_GNUC_UNUSED const void *data) {
    exec_free(rig->exec);
    g_ptr_array_unref(rig->connections);
    evconnlistener_free(rig->listener);
    event_base_free(rig->base);
    g_string_free(rig->requests, true);
    g_free(rig->url);
}

static void on_answer(void *data, const struct quota_answer *answer) {
    struct rig *rig = data;
    g_assert_null(rig->answer);
    if (answer->announcement) {
        rig->answer = describe(answer->announcement);
        return;
    }
    GString *text = g_string_new(answer->lasting ? "lasting" : "passing");
    describe_number(text, ", wait ", answer->retry_after, USEC_SECOND);
    g_string_append_printf(text, ", %s", answer->problem);
    rig->answer = g_string_free(text, false);
}

static void assert_answers(struct rig *rig, struct quota_source *source, const char *pattern) {
    quota_source_poll(source, on_answer, rig);
    g_assert_null(rig->answer);
    while (!rig->answer) {
        event_base_loop(rig->base, EVLOOP_ONCE);
    }
    if (!g_pattern_match_simple(pattern, rig->answer)) {
        g_error("expected %s, got %s", pattern, rig->answer);
    }
    g_clear_pointer(&rig->answer, g_free);
}

static void assert_polls(struct rig *rig, struct quota_source_options options,
                         const char *pattern) {
    struct quota_source *source = quota_source_new(rig->exec, &options, NULL);
    assert_answers(rig, source, pattern);
    quota_source_free(source);
}

static void test_each_poll_starts_at_the_url(struct rig *rig, G_GNUC_UNUSED const void *data) {
    rig->script = SCRIPT(REPLY("302 Found", "Location: /moved\r\n", ""), QUOTA_REPLY, QUOTA_REPLY);
    struct quota_source *source =
        quota_source_new(rig->exec, &(struct quota_source_options){.url = rig->url}, NULL);
    assert_answers(rig, source, "[4/9 in 30]");
    assert_answers(rig, source, "[4/9 in 30]");
    quota_source_free(source);
    g_assert_true(g_pattern_match_simple(
        "GET /quota *Bearer key*GET /moved *Bearer key*GET /quota *Bearer key*",
        rig->requests->str));
}

static void test_url_failures(struct rig *rig, G_GNUC_UNUSED const void *data) {
    rig->script = SCRIPT(REPLY("404 Not Found", "", "{\"remaining\":9}"),
                         REPLY("429 Too Many Requests", "Retry-After: 7\r\n", ""),
                         REPLY("502 Bad Gateway", "", ""), REPLY("200 OK", "", "<html>"));
    struct quota_source_options options = {.url = rig->url};
    assert_polls(rig, options, "lasting, wait ?, --quota-url: *404*");
    assert_polls(rig, options, "passing, wait 7, --quota-url: *429*");
    assert_polls(rig, options, "passing, wait ?, --quota-url: *502*");
    assert_polls(rig, options, "passing, wait ?, --quota-url: the reply is not a JSON *");
    options.timeout = 50 * USEC_MS;
    assert_polls(rig, options, "passing, wait ?, --quota-url: *ime*");
}

static void test_commands(struct rig *rig, G_GNUC_UNUSED const void *data) {
    static const struct {
        const char *command;
        usec timeout;
        const char *pattern;
    } rows[] = {
        {"echo '{\"remaining\":3,\"reset\":5}' | cat", 0, "[3/? in 5]"},
        {"echo '{\"remaining\":3}'; exit 1", 0, "passing, wait ?, --quota-cmd: *status 1*"},
        {"true", 0, "passing, wait ?, --quota-cmd: the reply is empty"},
        {"/no/such/program", 0, "lasting, wait ?, --quota-cmd: *"},
        {"sleep 60", 50 * USEC_MS, "passing, wait ?, --quota-cmd: *ime*"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const struct quota_source_options options = {.command = rows[i].command,
                                                     .timeout = rows[i].timeout};
        assert_polls(rig, options, rows[i].pattern);
    }
}

static void test_bad_options(struct rig *rig, G_GNUC_UNUSED const void *data) {
    static const struct quota_source_options rows[] = {
        {0},
        {.url = "http://127.0.0.1/", .command = "true"},
        {.url = "127.0.0.1/quota"},
        {.command = ""},
        {.command = "true", .json = {.path = "."}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(quota_source_new(rig->exec, &rows[i], &error));
        g_assert_error(error, ERROR_DOMAIN, ERROR_USAGE);
        g_assert_nonnull(strstr(error->message, "--quota-"));
    }
}

static void add(const char *path, void (*test)(struct rig *, const void *)) {
    g_test_add(path, struct rig, NULL, set_up, test, tear_down);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    add("/quota-source/each-poll-starts-at-the-url", test_each_poll_starts_at_the_url);
    add("/quota-source/url-failures", test_url_failures);
    add("/quota-source/commands", test_commands);
    add("/quota-source/bad-options", test_bad_options);
    return g_test_run();
}
