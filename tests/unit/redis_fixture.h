/**
 * A private Redis on a free loopback port, for tests. Any trouble fails the test, and the server
 * dies with the test's process. List redis_fixture.c and redis_fixture.h among a test's sources.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct redis_fixture {
    char *url; /**< redis://127.0.0.1:PORT */
    int port;  /**< The same after a restart. */
    int spare_port;
    char *socket; /**< The path of its Unix socket. */
    char *folder;
    GPid pid; /**< 0 while it is down. */

    bool is_sentinel; /**< Its configuration opens with a sentinel directive. */
    char *program;
    int reservations[2];
};

/**
 * Start redis-server, which saves nothing, and wait until it answers. `config` is more lines of
 * redis.conf, or "". `spare_port` is the cluster bus with "cluster-enabled yes", and otherwise
 * free.
 */
struct redis_fixture *redis_fixture_new(const char *config);

/** The same for another program, such as valkey-server. */
struct redis_fixture *redis_fixture_new_program(const char *program, const char *config);

/** Kill it and delete its folder. */
void redis_fixture_free(struct redis_fixture *redis);
typedef struct redis_fixture redis_fixture;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(redis_fixture, redis_fixture_free)

/** SIGKILL it and wait until it is gone. */
void redis_fixture_kill(struct redis_fixture *redis);

/** Start it again, empty, killing it first if it runs. */
void redis_fixture_restart(struct redis_fixture *redis);

/**
 * Run a command with every permission. The format is hiredis's, in which a `%s` is not split at
 * spaces. Returns the reply as text, a line per element of an array. Free it with g_free.
 */
char *redis_fixture_ask(const struct redis_fixture *redis, const char *format, ...);

/** The same for a command that must not be refused. */
void redis_fixture_run(const struct redis_fixture *redis, const char *format, ...);

/** Repeat a command until its reply contains `wanted`. No event loop runs meanwhile. */
void redis_fixture_await(const struct redis_fixture *redis, const char *wanted, const char *format,
                         ...);
