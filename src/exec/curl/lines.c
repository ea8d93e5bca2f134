#include "exec/curl/lines.h"

#include "exec/curl/builtin.h"
#include "exec/curl/call.h"
#include "exec/curl/config.h"
#include "exec/curl/line.h"
#include "exec/curl/protocol.h"
#include "exec/curl/watcher.h"

#include <string.h>

struct curl_lines {
    const struct engine_context *context;
    struct commands *commands;
    /* These come with the first curl line. */
    bool has_looked;
    bool has_curl;
    bool may_stand_in;
    bool has_curlrc;
    struct builtins *builtins;
    struct watcher *watcher;
};

struct curl_lines *curl_lines_new(const struct engine_context *context, struct commands *commands) {
    struct curl_lines *lines = g_new(struct curl_lines, 1);
    *lines = (struct curl_lines){.context = context, .commands = commands};
    return lines;
}

void curl_lines_free(struct curl_lines *lines) {
    g_clear_pointer(&lines->builtins, builtins_free);
    g_clear_pointer(&lines->watcher, watcher_free);
    g_free(lines);
}

/* A script of that name, or the shim of a wrap around this run, does more than curl does. */
static bool is_curl_itself(const char *path) {
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    g_autofree char *target = g_file_read_link(path, NULL);
    return file && g_mapped_file_get_length(file) > 2 &&
           memcmp(g_mapped_file_get_contents(file), "#!", 2) != 0 &&
           !(target && g_str_has_suffix(target, PROTOCOL_SHIM));
}

static bool curlrc_has_options(void) {
    g_autofree char *path = curl_config_find_curlrc();
    g_autofree char *text = NULL;
    char *rest = path && g_file_get_contents(path, &text, NULL, NULL) ? text : NULL;
    return curl_config_next(&(struct curl_config_line){0}, &rest);
}

static void look_around(struct curl_lines *lines) {
    g_autofree char *path = g_find_program_in_path("curl");
    lines->has_looked = true;
    lines->has_curl = path && !g_getenv("BASH_FUNC_curl%%");
    lines->may_stand_in =
        lines->has_curl && !lines->context->options.command.no_builtin_curl && is_curl_itself(path);
    lines->has_curlrc = curlrc_has_options();
}

static bool start_builtin(struct curl_lines *lines, const struct attempt *attempt,
                          const struct curl_line *line) {
    const char *const *words = (const char *const *)line->words;
    if (!line->is_plain || !lines->may_stand_in ||
        (lines->has_curlrc && !curl_call_skips_curlrc(words + 1))) {
        return false;
    }
    if (!lines->builtins) {
        lines->builtins = builtins_new(lines->context);
    }
    return builtins_start(lines->builtins, attempt, words);
}

bool curl_lines_start(struct curl_lines *lines, const struct attempt *attempt) {
    /* A quota command is no job: it is run as it stands, under its cap on output. */
    if (attempt->job->output_max > 0) {
        return false;
    }
    struct curl_line line = curl_line_read(attempt->job);
    if (line.words && !lines->has_looked) {
        look_around(lines);
    }
    const bool is_ours = line.words && lines->has_curl;
    if (is_ours && !start_builtin(lines, attempt, &line)) {
        if (!lines->watcher) {
            lines->watcher = watcher_new(lines->context, lines->commands);
        }
        watcher_start(lines->watcher, attempt, &line);
    }
    curl_line_clear(&line);
    return is_ours;
}

void curl_lines_abort(struct curl_lines *lines) {
    if (lines->builtins) {
        builtins_abort(lines->builtins);
    }
}
