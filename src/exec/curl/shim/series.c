#include "exec/curl/shim/series.h"

#include "base/exit_code.h"
#include "base/usec.h"
#include "exec/curl/glob.h"
#include "exec/curl/shim/child.h"
#include "exec/curl/shim/fetch.h"
#include "exec/curl/shim/replay.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* As in curl. */
#define PARALLEL_DEFAULT 50
#define PARALLEL_MAX 300

struct series {
    const struct stand_in *self;
    struct fetch fetch;
    bool fails_early;
    int width; /* Requests at once under --parallel; otherwise 0. */
    int running;
    usec gap; /* By curl's own --rate. */
    usec next_at;
    char *own_jar;
    int status;
};

/* A target's URLs and uploads; each upload goes to each URL. */
struct globs {
    struct curl_glob *urls;
    struct curl_glob *uploads;
};

static struct globs globs_of(const struct curl_group *group, guint index) {
    const struct curl_target *target = &g_array_index(group->targets, struct curl_target, index);
    const bool literal = curl_group_has(group, "globoff");
    return (struct globs){curl_glob_new(target->url, literal),
                          curl_glob_new(target->upload ? target->upload : "", literal)};
}

static void globs_clear(struct globs *globs) {
    curl_glob_free(globs->urls);
    curl_glob_free(globs->uploads);
}

/* 0, 1, or 2 for any more. A malformed glob makes it 0. */
static uint64_t count_requests(const struct curl_call *call) {
    uint64_t count = 0;
    for (guint g = 0; g < call->groups->len; g++) {
        const struct curl_group *group = call->groups->pdata[g];
        for (guint i = 0; i < group->urls; i++) {
            struct globs globs = globs_of(group, i);
            const uint64_t more =
                globs.urls && globs.uploads
                    ? MIN(MAX(curl_glob_count(globs.urls), curl_glob_count(globs.uploads)), 2)
                    : 0;
            globs_clear(&globs);
            if (more == 0) {
                return 0;
            }
            count += more;
        }
    }
    return MIN(count, 2);
}

static bool is_cut_short(const struct series *series) {
    return WIFSIGNALED(series->status) || WEXITSTATUS(series->status) == CURL_USAGE_ERROR ||
           (series->fails_early && series->status != 0);
}

static void reap_one(struct series *series) {
    int status = 0;
    wait(&status);
    series->running--;
    series->status = status ? status : series->status;
}

static void run_beside(struct series *series) {
    if (series->running == series->width) {
        reap_one(series);
    }
    pid_t pid = 0;
    while ((pid = fork()) < 0 && series->running > 0) {
        reap_one(series);
    }
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        _exit(exit_code_of(fetch_run(series->self, &series->fetch)));
    }
    if (pid < 0) {
        series->status = fetch_run(series->self, &series->fetch);
    }
    series->running += pid > 0;
}

static void run_in_turn(struct series *series) {
    if (series->gap > 0) {
        g_usleep((gulong)MAX(series->next_at - usec_now(), 0));
        series->next_at = usec_now() + series->gap;
    }
    series->status = fetch_run(series->self, &series->fetch);
    series->fetch.jar_is_filled = series->fetch.jar != NULL;
}

static void run_target(struct series *series, const struct curl_group *group, guint index) {
    const struct curl_target *target = &g_array_index(group->targets, struct curl_target, index);
    struct globs globs = globs_of(group, index);
    for (uint64_t u = 0; u < curl_glob_count(globs.uploads) && !is_cut_short(series); u++) {
        g_autofree char *upload = target->upload ? curl_glob_expand(globs.uploads, u) : NULL;
        for (uint64_t i = 0; i < curl_glob_count(globs.urls) && !is_cut_short(series); i++) {
            g_autofree char *url = curl_glob_expand(globs.urls, i);
            g_autofree char *output =
                target->output ? curl_glob_fill(globs.urls, i, target->output) : NULL;
            series->fetch.target = (struct curl_target){url, output, upload, target->remote_name};
            (series->width ? run_beside : run_in_turn)(series);
        }
    }
    globs_clear(&globs);
    series->fetch.url_number++;
}

/* Returns false if the file cannot be written, which is for curl to report. */
static bool open_headers_file(int *fd, const char *path) {
    if (!path) {
        *fd = -1;
    } else if (g_str_equal(path, "-") || g_str_equal(path, "/dev/stdout")) {
        *fd = STDOUT_FILENO;
    } else if (g_str_equal(path, "%") || g_str_equal(path, "/dev/stderr")) {
        *fd = STDERR_FILENO;
    } else {
        *fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    }
    return !path || *fd >= 0;
}

static bool keeps_cookies(const struct curl_group *group) {
    for (guint i = 0; i < group->settings->len; i++) {
        const struct curl_setting *setting =
            &g_array_index(group->settings, struct curl_setting, i);
        if (g_str_equal(setting->name, "cookie") && !strchr(setting->value, '=')) {
            return true;
        }
    }
    return curl_group_has(group, "cookie-jar");
}

/* One curl would remember the cookies of a reply for its later requests. */
static void choose_jar(struct series *series, const struct curl_group *group) {
    struct fetch *fetch = &series->fetch;
    const char *jar = curl_group_value(group, "cookie-jar");
    if (fetch->is_whole || series->width || !keeps_cookies(group) || g_strcmp0(jar, "-") == 0) {
        jar = NULL;
    } else if (!jar) {
        /* curl replaces a jar by renaming, so it needs a name; this folder is swept. */
        if (!series->own_jar) {
            series->own_jar = g_strdup_printf("%s/.cookies-%d", series->self->folder, getpid());
        }
        jar = fetch->jar ? fetch->jar : series->own_jar;
    }
    fetch->jar_is_filled &= g_strcmp0(jar, fetch->jar) == 0;
    fetch->jar = jar;
}

static void run_group(struct series *series, const struct curl_group *group) {
    struct fetch *fetch = &series->fetch;
    fetch->group = group;
    if (!open_headers_file(&fetch->headers_to, curl_group_value(group, "dump-header"))) {
        const char *const argv[] = {
            series->self->argv[0], "-q", "-D", curl_group_value(group, "dump-header"),
            "file:///dev/null",    NULL};
        child_start(series->self->real, argv, (int[]){-1, -1, -1});
        child_imitate(child_wait());
    }
    choose_jar(series, group);
    for (guint i = 0; i < group->urls; i++) {
        run_target(series, group, i);
    }
    if (fetch->headers_to > STDERR_FILENO) {
        close(fetch->headers_to);
    }
}

/* "N/UNIT", where the unit is an hour unless it is given. */
static usec gap_of(const char *rate) {
    char *unit = NULL;
    const int64_t count = g_ascii_strtoll(rate, &unit, 10);
    const int64_t units = *unit == '/' ? g_ascii_strtoll(unit + 1, &unit, 10) : 1;
    const usec period = *unit == 's'   ? USEC_SECOND
                        : *unit == 'm' ? USEC_MINUTE
                        : *unit == 'd' ? USEC_DAY
                                       : USEC_HOUR;
    return count > 0 ? period * CLAMP(units, 1, 1000000) / count : 0;
}

static void read_global_options(struct series *series, const struct curl_call *call) {
    bool is_parallel = false;
    int64_t most = 0;
    for (guint g = 0; g < call->groups->len; g++) {
        const struct curl_group *group = call->groups->pdata[g];
        const char *rate = curl_group_value(group, "rate");
        const char *width = curl_group_value(group, "parallel-max");
        is_parallel |= curl_group_has(group, "parallel");
        series->fails_early |= curl_group_has(group, "fail-early");
        series->gap = rate ? gap_of(rate) : series->gap;
        most = width ? g_ascii_strtoll(width, NULL, 10) : most;
    }
    if (is_parallel && !series->fetch.is_whole) {
        series->width = most > 0 ? (int)MIN(most, PARALLEL_MAX) : PARALLEL_DEFAULT;
    }
}

/* One curl would find a mistake in any of its options before it made the first request. */
static bool curl_accepts(const struct stand_in *self, const struct curl_call *call) {
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    for (guint i = 0; i <= call->options_end; i++) {
        g_ptr_array_add(argv, (char *)self->argv[i]);
    }
    g_ptr_array_add(argv, (char *)"--version");
    g_ptr_array_add(argv, NULL);
    const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    replay_rewind();
    child_start(self->real, (const char *const *)argv->pdata, (int[]){-1, nowhere, nowhere});
    close(nowhere);
    return child_wait() == 0;
}

int series_run(const struct stand_in *self, struct curl_call *call) {
    const uint64_t count = count_requests(call);
    if (count == 0 || curl_group_is_contradictory(call->groups->pdata[0]) || !replay_keep(call) ||
        (count > 1 && !call->is_altered && (call->has_unknown || !curl_accepts(self, call)))) {
        replay_rewind();
        return permit_run(self, self->argv, "");
    }
    struct series series = {.self = self, .fetch = {.call = call, .is_whole = count == 1}};
    read_global_options(&series, call);
    for (guint g = 0; g < call->groups->len && !is_cut_short(&series); g++) {
        run_group(&series, call->groups->pdata[g]);
    }
    while (series.running > 0) {
        reap_one(&series);
    }
    if (series.own_jar) {
        unlink(series.own_jar);
        g_free(series.own_jar);
    }
    return series.status;
}
