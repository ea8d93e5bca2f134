#include "exec/curl/shim/fetch.h"

#include "exec/curl/shim/arguments.h"
#include "exec/curl/shim/child.h"
#include "exec/curl/shim/feeder.h"
#include "exec/curl/shim/keepsake.h"
#include "exec/curl/shim/relay.h"
#include "exec/curl/shim/replay.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static bool has_scheme(const char *url, const char *scheme) {
    return g_strcmp0(g_uri_peek_scheme(url), scheme) == 0;
}

static bool is_turned_off(const struct curl_group *group, const char *name) {
    bool is_named = false;
    for (guint i = 0; i < group->settings->len; i++) {
        is_named |= g_str_equal(g_array_index(group->settings, struct curl_setting, i).name, name);
    }
    return is_named && !curl_group_has(group, name);
}

static char *remote_name(const char *url) {
    g_autofree char *path = g_strndup(url, strcspn(url, "?#"));
    return g_path_get_basename(path);
}

/* The file that curl will save the body in; NULL for stdout. */
static char *saved_path(const struct fetch *fetch) {
    static const char *const standard[] = {"-", "/dev/stdout", "/dev/fd/1", NULL};
    const struct curl_target *target = &fetch->target;
    if (target->output ? g_strv_contains(standard, target->output) : !target->remote_name) {
        return NULL;
    }
    g_autofree char *name = target->output ? g_strdup(target->output) : remote_name(target->url);
    const char *folder = curl_group_value(fetch->group, "output-dir");
    g_autofree char *wanted = g_build_filename(folder ? folder : "", name, NULL);
    char *path = g_strdup(wanted);
    for (int n = 1; is_turned_off(fetch->group, "clobber") && access(path, F_OK) == 0; n++) {
        g_free(path);
        path = g_strdup_printf("%s.%d", wanted, n);
    }
    return path;
}

/* What went into a pipe cannot be taken back, so it has to go through us. -1 if it is none. */
static int open_if_pipe(const struct fetch *fetch, const char *path) {
    struct stat file;
    const bool is_pipe =
        path && !fetch->call->has_unknown && stat(path, &file) == 0 && S_ISFIFO(file.st_mode);
    return is_pipe ? open(path, O_WRONLY | O_CLOEXEC) : -1;
}

static bool may_tunnel(const struct curl_group *group) {
    return curl_group_has_any(group, "proxy", "proxy1.0", "proxytunnel", NULL) ||
           g_getenv("https_proxy") || g_getenv("HTTPS_PROXY") || g_getenv("all_proxy") ||
           g_getenv("ALL_PROXY");
}

static struct relay_plan plan_for(const struct fetch *fetch) {
    const struct curl_group *group = fetch->group;
    const char *user = curl_group_value(group, "user");
    return (struct relay_plan){
        .input = -1,
        .headers_to = fetch->headers_to,
        .sequels = sequels_of(group, &fetch->target),
        .leaves_retries = retries_of(group).left > 0,
        .writes_out = curl_group_has(group, "write-out"),
        .shows_headers = curl_group_has_any(group, "include", "head", "show-headers", NULL),
        .drops_failures = curl_group_has(group, "fail"),
        .may_tunnel = may_tunnel(group),
        .prompts = user && !strchr(user, ':'),
        .is_silent = curl_group_has(group, "silent") && !curl_group_has(group, "show-error"),
    };
}

/* `feeder` is NULL unless stdin is uploaded. */
static struct relay_result attempt(const struct stand_in *self, struct relay_plan plan,
                                   struct permit *permit, const struct retries *retries,
                                   struct feeder *feeder) {
    replay_rewind();
    plan.input = feeder ? feeder_start(feeder) : -1;
    const struct relay_result result = relay_run(self, &plan, permit, retries);
    if (feeder) {
        close(plan.input);
        feeder_wait(feeder);
    }
    return result;
}

static int repeat_until_final(const struct stand_in *self, const struct fetch *fetch,
                              const struct relay_plan *plan, const char *url) {
    const char *upload = fetch->target.upload;
    const bool feeds = upload && (g_str_equal(upload, "-") || g_str_equal(upload, "."));
    struct feeder feeder = {.spool = feeds ? replay_scratch() : -1};
    const struct keepsake keepsakes[] = {
        keepsake_take(plan->saved,
                      g_strcmp0(curl_group_value(fetch->group, "continue-at"), "-") == 0),
        keepsake_take(curl_group_value(fetch->group, "etag-save"), false),
    };
    const char *method = curl_group_method(fetch->group, &fetch->target);
    struct permit *permit = permit_new(self, method, url);
    permit_await(permit);
    struct retries retries = retries_of(fetch->group);
    struct relay_result result;
    for (;;) {
        result = attempt(self, *plan, permit, &retries, feeds ? &feeder : NULL);
        if (result.verdict == MESSAGE_FLOW && !result.is_retried) {
            break;
        }
        for (size_t i = 0; i < G_N_ELEMENTS(keepsakes); i++) {
            keepsake_restore(&keepsakes[i]);
        }
        if (result.verdict == MESSAGE_QUIT) {
            kill(0, SIGKILL);
        }
        if (result.is_retried) {
            permit_end(permit, result.wait_status);
            retries_pause(&retries, result.retry_after);
            permit_free(permit);
            permit = permit_new(self, method, url);
        }
        permit_await(permit);
    }
    permit_end(permit, result.wait_status);
    permit_free(permit);
    for (size_t i = 0; i < G_N_ELEMENTS(keepsakes); i++) {
        keepsake_drop(&keepsakes[i]);
    }
    if (feeds) {
        close(feeder.spool);
    }
    return result.wait_status;
}

static int run_http(const struct stand_in *self, const struct fetch *fetch, const char *url) {
    g_autofree char *saved = saved_path(fetch);
    struct relay_plan plan = plan_for(fetch);
    plan.body_to = open_if_pipe(fetch, saved);
    plan.saved = plan.body_to < 0 ? saved : NULL;
    struct arguments arguments = arguments_for(self, fetch, plan.body_to >= 0);
    plan.argv = arguments.argv;
    plan.options_end = arguments.options_end;
    const int status = repeat_until_final(self, fetch, &plan, url);
    arguments_clear(&arguments);
    if (plan.body_to >= 0) {
        close(plan.body_to);
    }
    return status;
}

int fetch_run(const struct stand_in *self, const struct fetch *fetch) {
    g_autofree char *url = curl_group_full_url(fetch->group, fetch->target.url);
    if (has_scheme(url, "http") || has_scheme(url, "https")) {
        return run_http(self, fetch, url);
    }
    struct arguments arguments = arguments_for(self, fetch, false);
    g_ptr_array_add(arguments.argv, NULL);
    const char *const *argv = (const char *const *)arguments.argv->pdata;
    int status = 0;
    replay_rewind();
    if (has_scheme(url, "file")) {
        child_start(self->real, argv, (int[]){-1, -1, -1});
        status = child_wait();
    } else {
        status = permit_run(self, argv, url);
    }
    arguments_clear(&arguments);
    return status;
}
