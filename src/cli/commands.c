#include "cli/commands.h"

#include "cli/suggest.h"

#define FOR_GRANTS (FOR_STATE | FOR_RATES | FOR_SPENDING)
#define FOR_WAITS (FOR_WAITING | FOR_OUTAGES)

/* clang-format off */
const struct command_spec commands[COMMAND_COUNT] = {
    [COMMAND_RUN] = {
        .usage = "[OPTION...] [FILE...] [-- COMMAND [ARG...]]",
        .summary = "Run a list of URLs or commands as fast as a rate limit allows",
        .example = "ratelim -r 80/min urls.txt",
        .purposes = FOR_GRANTS | FOR_WAITS | FOR_SLOTS | FOR_POLLING | FOR_HTTP | FOR_JSON |
                    FOR_MANY | FOR_LIST,
        .takes_files = true, .child = CHILD_OPTIONAL},
    [COMMAND_WRAP] = {
        .name = "wrap", .usage = "[OPTION...] -- SCRIPT [ARG...]",
        .summary = "Run an unchanged script, whose curl calls obey the limit",
        .example = "ratelim wrap -r 20/s -- ./nightly-sync.sh",
        .purposes = FOR_GRANTS | FOR_WAITS | FOR_SLOTS | FOR_POLLING | FOR_HTTP | FOR_MANY |
                    FOR_WRAP,
        .child = CHILD_REQUIRED},
    [COMMAND_WAIT] = {
        .name = "wait", .usage = "[OPTION...]",
        .summary = "Block until quota is granted",
        .example = "ratelim wait --id sms -r 1/s && echo granted",
        .purposes = FOR_GRANTS | FOR_WAITS, .needs_store = true},
    [COMMAND_TRY] = {
        .name = "try", .usage = "[OPTION...]",
        .summary = "Take quota or refuse at once, and print the decision",
        .example = "ratelim try --id login --key \"$USER\" -r 5/15m || echo later",
        .purposes = FOR_GRANTS, .needs_store = true},
    [COMMAND_EXEC] = {
        .name = "exec", .usage = "[OPTION...] -- COMMAND [ARG...]",
        .summary = "Wait for quota, then run one command",
        .example = "ratelim exec --id git -r 30/min --slots 2 -- git fetch",
        .purposes = FOR_GRANTS | FOR_WAITS | FOR_SLOTS,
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
    [COMMAND_SERVE] = {
        .name = "serve", .usage = "--listen [HOST:]PORT [OPTION...]",
        .summary = "Answer decisions over HTTP, for a reverse proxy",
        .example = "ratelim serve --listen 8080 -r 100/m --key-header X-Api-Key",
        .purposes = FOR_GRANTS | FOR_OUTAGES | FOR_SERVE},
    [COMMAND_REPORT] = {
        .name = "report", .usage = "EVENTS-FILE",
        .summary = "Draw a run as one self-contained HTML page",
        .example = "ratelim report events.jsonl >run.html",
        .takes_files = true},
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
