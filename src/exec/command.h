/** The engine for commands: it runs them, keeps their output, and ends them when it must. */
#pragma once

#include "exec/engine.h"

struct commands;

/** Watches SIGCHLD from now on, but reaps only its own children. */
struct commands *commands_new(const struct engine_context *context);

/** Kills what still runs, without a callback. */
void commands_free(struct commands *commands);

void commands_start(struct commands *commands, const struct attempt *attempt);
void commands_abort(struct commands *commands);

/** The shell for command lines: the one `named`, or else the default. Free it with g_free. */
char *command_choose_shell(const char *named);
