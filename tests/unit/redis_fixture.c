#include "redis_fixture.h"

#include <arpa/inet.h>
#include <glib/gstdio.h>
#include <hiredis.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define PATIENCE_SECONDS 60

/* While a socket is bound and does not listen, the kernel gives its port to nobody who asks for a
 * free one, a connection to it is refused, and a server that names it can still have it. */
static int reserve_port(int *port) {
    const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof(address);
    g_assert_no_errno(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)));
    g_assert_no_errno(bind(fd, (struct sockaddr *)&address, size));
    g_assert_no_errno(getsockname(fd, (struct sockaddr *)&address, &size));
    *port = ntohs(address.sin_port);
    return fd;
}

static void flatten(const redisReply *reply, GString *text) {
    if (reply->type == REDIS_REPLY_ARRAY) {
        for (size_t i = 0; i < reply->elements; i++) {
            g_string_append(text, i > 0 ? "\n" : "");
            flatten(reply->element[i], text);
        }
    } else if (reply->type == REDIS_REPLY_INTEGER) {
        g_string_append_printf(text, "%lld", reply->integer);
    } else if (reply->str) {
        g_string_append(text, reply->str);
    }
}

/* Returns whether the server answered with something other than an error. */
static bool converse(const struct redis_fixture *redis, GString *text, const char *format,
                     va_list args) {
    redisContext *context = redisConnectUnix(redis->socket);
    redisReply *reply = NULL;
    if (!context->err) {
        freeReplyObject(redisCommand(context, "AUTH fixture any"));
        reply = redisvCommand(context, format, args);
    }
    const bool ok = reply && reply->type != REDIS_REPLY_ERROR;
    g_string_assign(text, context->errstr);
    if (reply) {
        flatten(reply, text);
        freeReplyObject(reply);
    }
    redisFree(context);
    return ok;
}

char *redis_fixture_ask(const struct redis_fixture *redis, const char *format, ...) {
    GString *text = g_string_new(NULL);
    va_list args;
    va_start(args, format);
    converse(redis, text, format, args);
    va_end(args);
    return g_string_free(text, false);
}

void redis_fixture_run(const struct redis_fixture *redis, const char *format, ...) {
    g_autoptr(GString) text = g_string_new(NULL);
    va_list args;
    va_start(args, format);
    const bool ok = converse(redis, text, format, args);
    va_end(args);
    if (!ok) {
        g_error("%s: %s", format, text->str);
    }
}

void redis_fixture_await(const struct redis_fixture *redis, const char *wanted, const char *format,
                         ...) {
    g_autoptr(GString) text = g_string_new(NULL);
    const gint64 deadline = g_get_monotonic_time() + PATIENCE_SECONDS * G_TIME_SPAN_SECOND;
    while (g_get_monotonic_time() < deadline && waitpid(redis->pid, NULL, WNOHANG) == 0) {
        va_list args;
        va_start(args, format);
        converse(redis, text, format, args);
        va_end(args);
        if (strstr(text->str, wanted)) {
            return;
        }
        g_usleep(5 * G_TIME_SPAN_MILLISECOND);
    }
    g_error("%s never gave \"%s\" (see %s/log); it last gave: %s", format, wanted, redis->folder,
            text->str);
}

static void die_with_parent(void *data G_GNUC_UNUSED) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

void redis_fixture_kill(struct redis_fixture *redis) {
    if (redis->pid) {
        kill(redis->pid, SIGKILL);
        waitpid(redis->pid, NULL, 0);
        redis->pid = 0;
    }
}

void redis_fixture_restart(struct redis_fixture *redis) {
    redis_fixture_kill(redis);
    g_autofree char *config = g_build_filename(redis->folder, "redis.conf", NULL);
    char *argv[] = {redis->program, config, redis->is_sentinel ? (char[]){"--sentinel"} : NULL,
                    NULL};
    g_autoptr(GError) error = NULL;
    g_spawn_async(redis->folder, argv, NULL,
                  G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL,
                  die_with_parent, NULL, &redis->pid, &error);
    g_assert_no_error(error);
    redis_fixture_await(redis, "PONG", "PING");
}

struct redis_fixture *redis_fixture_new_program(const char *program, const char *config) {
    /* A server that drops a connection must not end the test. */
    signal(SIGPIPE, SIG_IGN);

    struct redis_fixture *redis = g_new0(struct redis_fixture, 1);
    redis->program = g_strdup(program);
    redis->is_sentinel = g_str_has_prefix(config, "sentinel ");
    redis->folder = g_dir_make_tmp("ratelim-redis-XXXXXX", NULL);
    g_assert_nonnull(redis->folder);
    redis->socket = g_build_filename(redis->folder, "socket", NULL);
    redis->reservations[0] = reserve_port(&redis->port);
    redis->reservations[1] = reserve_port(&redis->spare_port);
    redis->url = g_strdup_printf("redis://127.0.0.1:%d", redis->port);

    g_autofree char *path = g_build_filename(redis->folder, "redis.conf", NULL);
    g_autofree char *text = g_strdup_printf(
        "bind 127.0.0.1\nport %d\ncluster-port %d\nunixsocket \"%s\"\nlogfile log\nsave \"\"\n"
        "repl-diskless-sync-delay 0\nuser fixture on nopass ~* &* +@all\n%s\n",
        redis->port, redis->spare_port, redis->socket, config);
    g_assert_true(g_file_set_contents(path, text, -1, NULL));
    redis_fixture_restart(redis);
    return redis;
}

struct redis_fixture *redis_fixture_new(const char *config) {
    return redis_fixture_new_program("redis-server", config);
}

void redis_fixture_free(struct redis_fixture *redis) {
    redis_fixture_kill(redis);
    g_autoptr(GDir) dir = g_dir_open(redis->folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(dir));) {
        g_autofree char *path = g_build_filename(redis->folder, name, NULL);
        g_remove(path);
    }
    g_rmdir(redis->folder);
    close(redis->reservations[0]);
    close(redis->reservations[1]);
    g_free(redis->program);
    g_free(redis->folder);
    g_free(redis->socket);
    g_free(redis->url);
    g_free(redis);
}
