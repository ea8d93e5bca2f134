#include "cli/commands.h"

#include "cli/suggest.h"

#define FOR_GRANTS (FOR_STATE | FOR_RATES | FOR_SPENDING)

/* clang-format off */
const struct command_spec commands[COMMAND_COUNT] = {
    [COMMAND_RUN] = {
        .usage = "[OPTION...] [FILE...] [-- COMMAND [ARG...]]",
        .summary = "Run a list of URLs or commands as fast as a rate limit allows",
        .example = "ratelim -r 80/min urls.txt",
        .purposes = FOR_GRANTS | FOR_WAITING | FOR_SLOTS | FOR_POLLING | FOR_HTTP | FOR_JSON |
                    FOR_LIST,
        .takes_files = true, .child = CHILD_OPTIONAL},
    [COMMAND_WAIT] = {
        .name = "wait", .usage = "[OPTION...]",
        .summary = "Block until quota is granted",
        .example = "ratelim wait --id sms -r 1/s && echo granted",
        .purposes = FOR_GRANTS | FOR_WAITING, .needs_store = true},
    [COMMAND_TRY] = {
        .name = "try", .usage = "[OPTION...]",
        .summary = "Take quota or refuse at once, and print the decision",
        .example = "ratelim try --id login --key \"$USER\" -r 5/15m || echo later",
        .purposes = FOR_GRANTS, .needs_store = true},
    [COMMAND_EXEC] = {
        .name = "exec", .usage = "[OPTION...] -- COMMAND [ARG...]",
        .summary = "Wait for quota, then run one command",
        .example = "ratelim exec --id git -r 30/min --slots 2 -- git fetch",
        .purposes = FOR_GRANTS | FOR_WAITING | FOR_SLOTS,
        .child = CHILD_REQUIRED, .needs_store = true},
    [COMMAND_STATUS] = {
        .name = "status", .usage = "[OPTION...]",
        .summary = "Show quota, pauses and holders, and spend nothing",
        .example = "ratelim status --id github --json",
        .purposes = FOR_STATE | FOR_RATES | FOR_SLOTS | FOR_POLLING | FOR_HTTP | FOR_JSON},
    [COMMAND_RESET] = {
        .name = "reset", .usage = "[OPTION...]",
        .summary = "Forget the state of an id, or of one key",
        .example = "ratelim reset --id login --key alice",
        .purposes = FOR_STATE, .needs_store = true},
};
/* clang-format on */

enum command commands_find(const char *name) {
    for (enum command command = 0; command < COMMAND_COUNT; command++) {
        if (g_strcmp0(name, commands[command].name) == 0) {
            return command;
        }
    }
    return COMMAND_RUN;
}

const char *commands_suggest(const char *typed) {
    struct suggestion best = {0};
    for (enum command command = 0; command < COMMAND_COUNT; command++) {
        if (commands[command].name) {
            suggest_consider(&best, typed, commands[command].name);
        }
    }
    return best.name;
}
